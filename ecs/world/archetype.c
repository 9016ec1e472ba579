#include "archetype.h"

#include <inttypes.h>

#include "world.h"
#include "world/edit.h"

#include "base/error_fields.h"

enum { RANKS_AT_ONCE = 16 }; /* which the compiler does in a few instructions */

wd_holding *wd_holding_of(wd_world *world, wd_component component) {
    while (world->archetypes.holdings.count <= component) {
        wd_vector_push(&world->archetypes.holdings, (wd_holding){0});
    }
    return &world->archetypes.holdings.items[component];
}

static int compare_signature(const wd_table *table, const wd_component *components, size_t count) {
    for (size_t i = 0; i < table->column_count && i < count; i++) {
        if (table->columns[i].component != components[i]) {
            return table->columns[i].component < components[i] ? -1 : 1;
        }
    }
    return (int)table->column_count - (int)count;
}

static size_t lower_bound(const wd_tables *tables, const wd_component *components, size_t count) {
    size_t low = 0, high = tables->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_signature(tables->items[middle], components, count) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert(wd_tables *tables, size_t at, wd_table *table) {
    wd_vector_push(tables, table);
    memmove(&tables->items[at + 1], &tables->items[at],
            (tables->count - 1 - at) * sizeof(wd_table *));
    tables->items[at] = table;
}

static void rank_from(wd_world *world, size_t first) {
    for (size_t i = first; i < world->archetypes.sorted.count; i++) {
        world->archetypes.ranks.items[world->archetypes.sorted.items[i]->number] = (uint16_t)i;
    }
}

/* As rank_from, after one table was inserted, but it reads no table and so is many times faster. */
static void rank_new(wd_world *world, const wd_table *table, uint16_t rank) {
    while (world->archetypes.ranks.count <
           wd_align_up(world->archetypes.by_number.count, RANKS_AT_ONCE)) {
        wd_vector_push(&world->archetypes.ranks, 0);
    }
    for (size_t first = 0; first < world->archetypes.ranks.count; first += RANKS_AT_ONCE) {
        uint16_t *ranks = world->archetypes.ranks.items + first;
        for (size_t i = 0; i < RANKS_AT_ONCE; i++) {
            ranks[i] += ranks[i] >= rank;
        }
    }
    world->archetypes.ranks.items[table->number] = rank;
}

/* Drops the empty tables or, if `only` is set, that one. */
static void filter_out(wd_tables *tables, const wd_table *only) {
    size_t kept = 0;
    for (size_t i = 0; i < tables->count; i++) {
        if (only ? tables->items[i] != only : tables->items[i]->count > 0) {
            tables->items[kept++] = tables->items[i];
        }
    }
    tables->count = kept;
}

static void forget_shortcuts(wd_world *world) {
    wd_map_free(&world->archetypes.edges);
    wd_transition_forget(&world->archetypes);
    world->archetypes.last_found = NULL;
}

static void undo_make(wd_world *world, void *entry, bool undone) {
    (void)undone;
    wd_table *table = *(wd_table **)entry;
    WD_EACH_COLUMN (column, table) {
        filter_out(&world->archetypes.holdings.items[column->component].tables, table);
    }
    filter_out(&world->archetypes.sorted, table);
    rank_from(world, world->archetypes.ranks.items[table->number]);
    world->archetypes.by_number.items[table->number] = NULL;
    forget_shortcuts(world);
    wd_table_free(world, table);
}

/* Empty ones do not count: they cannot be reclaimed while undo may need them. */
static bool check_limits(const wd_world *world, size_t column_count, wd_error *error) {
    if (column_count > world->limits.entity_components) {
        return wd_fail_limit(error, WD_TOO_LARGE, "entity_components",
                             "an entity may hold %" PRIu64 " data components",
                             world->limits.entity_components);
    }
    size_t all = world->archetypes.sorted.count, in_use = 0;
    for (size_t i = 0; all >= world->limits.archetypes && i < all; i++) {
        in_use += world->archetypes.sorted.items[i]->count > 0;
    }
    return (in_use < world->limits.archetypes && all + WD_UNBORN_TABLE < WD_MOST_TABLES) ||
           wd_fail_limit(error, WD_OVERLOADED, "archetypes",
                         "entities hold %" PRIu64 " different sets of components already",
                         world->limits.archetypes);
}

static wd_table *make(wd_world *world, size_t rank, const wd_component *components, size_t count) {
    wd_table *table = wd_table_make(world, components, count);
    size_t number = WD_UNBORN_TABLE + 1 + world->archetypes.sorted.count;
    if (number == world->archetypes.by_number.count) {
        wd_vector_push(&world->archetypes.by_number, NULL);
    }
    while (world->archetypes.by_number.items[number]) {
        number = number + 1 < world->archetypes.by_number.count ? number + 1 : WD_UNBORN_TABLE;
    }
    table->number = (uint16_t)number;
    world->archetypes.by_number.items[number] = table;
    insert(&world->archetypes.sorted, rank, table);
    rank_new(world, table, (uint16_t)rank);
    for (size_t i = 0; i < count; i++) {
        wd_tables *holders = &wd_holding_of(world, components[i])->tables;
        insert(holders, lower_bound(holders, components, count), table);
    }
    wd_table_recount(world, table);
    if (wd_undo_is_on(&world->undo)) {
        *(wd_table **)wd_undo_add(&world->undo, undo_make, sizeof(wd_table *), false) = table;
    }
    return table;
}

wd_table *wd_archetype_find(wd_world *world, const wd_component *sorted, size_t count,
                            wd_error *error) {
    if (world->archetypes.last_found &&
        compare_signature(world->archetypes.last_found, sorted, count) == 0) {
        return world->archetypes.last_found;
    }
    const wd_tables *tables = &world->archetypes.sorted;
    size_t rank = lower_bound(tables, sorted, count);
    if (rank < tables->count && compare_signature(tables->items[rank], sorted, count) == 0) {
        return world->archetypes.last_found = tables->items[rank];
    }
    return check_limits(world, count, error) ? make(world, rank, sorted, count) : NULL;
}

static uint64_t edge_of(const wd_table *from, wd_component component) {
    return (uint64_t)from->number << 32 | component;
}

wd_table *wd_archetype_retrace(const wd_world *world, const wd_table *from,
                               wd_component component) {
    const uint64_t *known = wd_map_find(&world->archetypes.edges, edge_of(from, component));
    return known ? world->archetypes.by_number.items[*known] : NULL;
}

wd_table *wd_archetype_toggle(wd_world *world, wd_table *from, wd_component component,
                              wd_error *error) {
    wd_table *known = wd_archetype_retrace(world, from, component);
    if (known) {
        return known;
    }
    wd_components *signature = &world->archetypes.signature;
    signature->count = 0;
    bool pending = !wd_table_column(from, component);
    WD_EACH_COLUMN (column, from) {
        if (pending && column->component > component) {
            wd_vector_push(signature, component);
            pending = false;
        }
        if (column->component != component) {
            wd_vector_push(signature, column->component);
        }
    }
    if (pending) {
        wd_vector_push(signature, component);
    }
    wd_table *to = wd_archetype_find(world, signature->items, signature->count, error);
    if (to) {
        *wd_map_insert(&world->archetypes.edges, edge_of(from, component)) = to->number;
    }
    return to;
}

void wd_archetype_reclaim(wd_world *world) {
    size_t before = world->archetypes.sorted.count;
    filter_out(&world->archetypes.sorted, NULL);
    if (world->archetypes.sorted.count == before) {
        return;
    }
    rank_from(world, 0);
    forget_shortcuts(world);
    for (size_t i = 0; i < world->archetypes.holdings.count; i++) {
        filter_out(&world->archetypes.holdings.items[i].tables, NULL);
    }
    for (size_t number = WD_UNBORN_TABLE + 1; number < world->archetypes.by_number.count;
         number++) {
        wd_table *table = world->archetypes.by_number.items[number];
        if (table && table->count == 0) {
            wd_table_free(world, table);
            world->archetypes.by_number.items[number] = NULL;
        }
    }
}

size_t wd_world_holders(const wd_world *world, wd_component component) {
    if (component >= world->archetypes.holdings.count) {
        return 0;
    }
    const wd_holding *holding = &world->archetypes.holdings.items[component];
    size_t holders = 0;
    for (size_t i = 0; i < holding->tables.count; i++) {
        holders += holding->tables.items[i]->count;
    }
    for (size_t i = 0; holding->was_ever_a_tag && i < world->archetypes.sorted.count; i++) {
        const wd_tag *tag = wd_table_tag(world->archetypes.sorted.items[i], component);
        holders += tag ? tag->holders : 0;
    }
    return holders;
}

size_t wd_world_archetype_count(const wd_world *world) {
    return world->archetypes.sorted.count;
}

void wd_archetypes_free(wd_world *world) {
    wd_archetypes *archetypes = &world->archetypes;
    for (size_t i = 0; i < archetypes->by_number.count; i++) {
        if (archetypes->by_number.items[i]) {
            wd_table_free(world, archetypes->by_number.items[i]);
        }
    }
    for (size_t i = 0; i < archetypes->holdings.count; i++) {
        wd_vector_free(&archetypes->holdings.items[i].tables);
    }
    wd_vector_free(&archetypes->by_number);
    wd_vector_free(&archetypes->sorted);
    wd_vector_free(&archetypes->ranks);
    wd_vector_free(&archetypes->holdings);
    wd_vector_free(&archetypes->signature);
    wd_map_free(&archetypes->edges);
}
