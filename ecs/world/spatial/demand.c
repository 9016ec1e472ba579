#include "spatial/demand.h"

#include "world.h"
#include "world/edit.h"

enum { MISS_COST = 3, BUILD_COST = 4 };

static uint64_t hash_terms(uint64_t hash, wd_terms terms) {
    for (size_t i = 0; i < terms.count; i++) {
        hash = hash * 31 + terms.ids[i];
    }
    return hash * 31;
}

static uint64_t hash_of(const wd_filter *part) {
    uint64_t hash = part->near->axes.component;
    hash = hash_terms(hash_terms(hash_terms(hash, part->all), part->any), part->none);
    if (part->where) {
        const wd_path *path = &part->where->path;
        uint64_t bits;
        memcpy(&bits, &(double){(double)part->where->number}, sizeof bits);
        hash = ((hash + path->component) * 31 + path->offset) * 31 + part->where->op;
        hash = wd_hash_mix(hash) ^ bits ^ bits >> 32;
    }
    return wd_hash_mix(hash);
}

static uint64_t writes_to(const wd_world *world, wd_component component) {
    return component < world->stamps.components.count
               ? world->stamps.components.items[component].writes
               : 0;
}

/* However many writes there were, catching up costs no more than reading every row. */
static void charge_upkeep(const wd_world *world, const wd_filter *part, wd_demand *demand) {
    wd_component position = part->near->axes.component;
    uint64_t writes = writes_to(world, position) + wd_reshape_log_end(&world->reshaped) +
                      (part->where ? writes_to(world, part->where->path.component) : 0);
    if (writes != demand->writes) {
        int64_t rows = (int64_t)wd_world_holders(world, position);
        demand->credit = WD_MIN(demand->credit, 2 * rows * BUILD_COST) -
                         (int64_t)WD_MIN(writes - demand->writes, (uint64_t)rows);
        demand->writes = writes;
    }
}

bool wd_demand_note(wd_world *world, const wd_filter *part, size_t misses, wd_demand *earned) {
    uint64_t key = hash_of(part);
    wd_demand *demand = &world->indexes.demands[key % WD_DEMANDS];
    int64_t saving = (int64_t)misses * MISS_COST;
    /* Of two filters that share a place, the one that misses more keeps it. */
    if (demand->key != key) {
        demand->credit -= saving;
        demand->key = demand->credit > 0 ? demand->key : key;
        return false;
    }
    charge_upkeep(world, part, demand);
    if (demand->credit <= 0) {
        *demand = (wd_demand){.key = key, .writes = demand->writes};
    }
    demand->credit += saving;
    demand->searches++;
    demand->saved += saving;
    size_t rows = wd_world_holders(world, part->near->axes.component);
    if (demand->credit <= (int64_t)rows * BUILD_COST) {
        return false;
    }
    *earned = *demand;
    *demand = (wd_demand){0};
    return true;
}

bool wd_demand_lasts(const wd_world *world, const wd_filter *part, wd_demand *demand) {
    demand->credit += demand->saved / demand->searches;
    charge_upkeep(world, part, demand);
    return demand->credit > 0;
}
