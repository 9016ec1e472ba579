#include "slots.h"

#include <inttypes.h>

#include "base/error_fields.h"
#include "world.h"
#include "world/entity.h"

void wd_slots_resize(wd_world *world, unsigned slot_bits) {
    size_t count = (size_t)1 << slot_bits;
    world->schema.heap.bytes +=
        (count - (world->slots.items ? world->slots.mask + 1 : 0)) * sizeof(wd_slot);
    wd_slab_free(world->slots.items);
    world->slots.items = wd_slab_zeroed(count * sizeof(wd_slot));
    wd_transition_forget(&world->archetypes);
    world->slots.bits = slot_bits;
    world->slots.mask = count - 1;
    /* Ids that differed in their low bits still do, so none collide. */
    for (size_t number = 0; number < world->archetypes.by_number.count; number++) {
        const wd_table *table = world->archetypes.by_number.items[number];
        for (uint32_t row = 0; table && row < table->count; row++) {
            wd_slot_point(&world->slots, table->ids[row], table, row);
        }
    }
}

/* An id is passed over for each slot in use, at most once a lap. */
static bool has_ids(const wd_world *world, size_t count, wd_error *error) {
    return world->slots.next_id + count + world->slots.entity_count - 1 <=
               world->slots.id_ceiling ||
           wd_fail(error, WD_OVERLOADED,
                   world->slots.id_ceiling < WD_HIGHEST_ENTITY
                       ? "no more entity ids are reserved on disk yet; try again"
                       : "this world has used every entity id");
}

bool wd_slots_make_room(wd_world *world, size_t count, wd_error *error) {
    uint64_t most = world->limits.world_entities;
    if (count > most || world->slots.entity_count + count > most) {
        return wd_fail_limit(error, WD_OVERLOADED, "world_entities",
                             "a world may hold %" PRIu64 " entities", most);
    }
    /* An eighth stays free, so that finding a free slot takes few steps. */
    unsigned slot_bits = world->slots.bits;
    while (world->slots.entity_count + count > (((size_t)1 << slot_bits) - 1) / 8 * 7) {
        slot_bits++;
    }
    if (!has_ids(world, count, error)) {
        return false;
    }
    if (slot_bits > world->slots.bits) {
        size_t more_slots = ((size_t)1 << slot_bits) - world->slots.mask - 1;
        if (!wd_world_has_room(world, more_slots * sizeof(wd_slot), error)) {
            return false;
        }
        wd_slots_resize(world, slot_bits);
    }
    return true;
}

wd_entity wd_world_next_id(const wd_world *world) {
    return world->slots.next_id;
}

void wd_world_skip_ids(wd_world *world, wd_entity next) {
    world->slots.next_id = WD_MAX(world->slots.next_id, WD_MIN(next, WD_HIGHEST_ENTITY + 1));
}

void wd_world_rewind_ids(wd_world *world, wd_entity next) {
    world->slots.next_id = WD_MIN(world->slots.next_id, next);
}

void wd_world_set_id_ceiling(wd_world *world, wd_entity ceiling) {
    world->slots.id_ceiling = WD_MIN(ceiling, WD_HIGHEST_ENTITY);
}

bool wd_world_choose_next_id(wd_world *world, wd_entity id, wd_error *error) {
    if (id < world->slots.next_id || id > WD_HIGHEST_ENTITY) {
        return wd_fail(error, WD_BAD_VALUE,
                       "entity %" PRIu64 " must have a higher id than the one before it", id);
    }
    const wd_slot *slot = wd_slot_of(&world->slots, id);
    if (slot->table) {
        wd_entity other = world->archetypes.by_number.items[slot->table]->ids[slot->row];
        unsigned slot_bits = (unsigned)__builtin_ctzll(id ^ other) + 1;
        if (slot_bits > WD_MOST_SLOT_BITS) {
            return wd_fail(error, WD_CONFLICT,
                           "no world can hold both entity %" PRIu64 " and %" PRIu64
                           ": choose another id",
                           other, id);
        }
        wd_slots_resize(world, slot_bits);
    }
    world->slots.next_id = id;
    return true;
}
