/* Finding the table for a set of components, making it if need be, and reclaiming empty ones. */
#include <inttypes.h>

#include "state.h"

enum { RANKS_AT_ONCE = 16 }; /* which the compiler does in a few instructions */

wd_holding *wd_holding_of(wd_world *world, wd_component component) {
    while (world->holdings.count <= component) {
        wd_vector_push(&world->holdings, (wd_holding){0});
    }
    return &world->holdings.items[component];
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
    for (size_t i = first; i < world->sorted_tables.count; i++) {
        world->ranks.items[world->sorted_tables.items[i]->number] = (uint16_t)i;
    }
}

/* As rank_from, after one table was inserted, but it reads no table and so is many times faster. */
static void rank_new(wd_world *world, const wd_table *table, uint16_t rank) {
    while (world->ranks.count < wd_align_up(world->tables.count, RANKS_AT_ONCE)) {
        wd_vector_push(&world->ranks, 0);
    }
    for (size_t first = 0; first < world->ranks.count; first += RANKS_AT_ONCE) {
        uint16_t *ranks = world->ranks.items + first;
        for (size_t i = 0; i < RANKS_AT_ONCE; i++) {
            ranks[i] += ranks[i] >= rank;
        }
    }
    world->ranks.items[table->number] = rank;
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
    wd_map_free(&world->edges);
    wd_step_forget(world);
    world->last_found = NULL;
}

static void undo_make(wd_world *world, void *entry, bool undone) {
    (void)undone;
    wd_table *table = *(wd_table **)entry;
    WD_EACH_COLUMN (column, table) {
        filter_out(&world->holdings.items[column->component].tables, table);
    }
    filter_out(&world->sorted_tables, table);
    rank_from(world, world->ranks.items[table->number]);
    world->tables.items[table->number] = NULL;
    forget_shortcuts(world);
    wd_table_free(world, table);
}

/* Empty ones do not count: they cannot be reclaimed while undo may need them. */
static bool check_limits(const wd_world *world, size_t column_count, wd_error *error) {
    if (column_count > world->limits.entity_components) {
        return wd_fail(error, WD_TOO_LARGE,
                       "an entity may hold %" PRIu64 " data components (limit entity_components)",
                       world->limits.entity_components);
    }
    size_t all = world->sorted_tables.count, in_use = 0;
    for (size_t i = 0; all >= world->limits.archetypes && i < all; i++) {
        in_use += world->sorted_tables.items[i]->count > 0;
    }
    return (in_use < world->limits.archetypes && all + WD_UNBORN_TABLE < WD_MOST_TABLES) ||
           wd_fail(error, WD_OVERLOADED,
                   "entities hold %" PRIu64
                   " different sets of components already (limit archetypes)",
                   world->limits.archetypes);
}

static wd_table *make(wd_world *world, size_t rank, const wd_component *components, size_t count) {
    wd_table *table = wd_table_make(world, components, count);
    size_t number = WD_UNBORN_TABLE + 1 + world->sorted_tables.count;
    if (number == world->tables.count) {
        wd_vector_push(&world->tables, NULL);
    }
    while (world->tables.items[number]) {
        number = number + 1 < world->tables.count ? number + 1 : WD_UNBORN_TABLE;
    }
    table->number = (uint16_t)number;
    world->tables.items[number] = table;
    insert(&world->sorted_tables, rank, table);
    rank_new(world, table, (uint16_t)rank);
    for (size_t i = 0; i < count; i++) {
        wd_tables *holders = &wd_holding_of(world, components[i])->tables;
        insert(holders, lower_bound(holders, components, count), table);
    }
    if (wd_undo_is_on(world)) {
        *(wd_table **)wd_undo_add(world, undo_make, sizeof(wd_table *), false) = table;
    }
    return table;
}

wd_table *wd_archetype_find(wd_world *world, const wd_component *sorted, size_t count,
                            wd_error *error) {
    if (world->last_found && compare_signature(world->last_found, sorted, count) == 0) {
        return world->last_found;
    }
    const wd_tables *tables = &world->sorted_tables;
    size_t rank = lower_bound(tables, sorted, count);
    if (rank < tables->count && compare_signature(tables->items[rank], sorted, count) == 0) {
        return world->last_found = tables->items[rank];
    }
    return check_limits(world, count, error) ? make(world, rank, sorted, count) : NULL;
}

static uint64_t edge_of(const wd_table *from, wd_component component) {
    return (uint64_t)from->number << 32 | component;
}

wd_table *wd_archetype_retrace(const wd_world *world, const wd_table *from,
                               wd_component component) {
    const uint64_t *known = wd_map_find(&world->edges, edge_of(from, component));
    return known ? world->tables.items[*known] : NULL;
}

wd_table *wd_archetype_toggle(wd_world *world, wd_table *from, wd_component component,
                              wd_error *error) {
    wd_table *known = wd_archetype_retrace(world, from, component);
    if (known) {
        return known;
    }
    wd_components *signature = &world->signature;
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
        *wd_map_insert(&world->edges, edge_of(from, component)) = to->number;
    }
    return to;
}

void wd_archetype_reclaim(wd_world *world) {
    size_t before = world->sorted_tables.count;
    filter_out(&world->sorted_tables, NULL);
    if (world->sorted_tables.count == before) {
        return;
    }
    rank_from(world, 0);
    forget_shortcuts(world);
    for (size_t i = 0; i < world->holdings.count; i++) {
        filter_out(&world->holdings.items[i].tables, NULL);
    }
    for (size_t number = WD_UNBORN_TABLE + 1; number < world->tables.count; number++) {
        wd_table *table = world->tables.items[number];
        if (table && table->count == 0) {
            wd_table_free(world, table);
            world->tables.items[number] = NULL;
        }
    }
}
