#include "plan.h"

#include "filter.h"
#include "world.h"

enum {
    TABLE_COST = 8,
    TAG_ROWS_PER_COST = 16, /* a scan tests tags a word at a time */
    NUMBER_ROW_COST = 1,
    NEAR_ROW_COST = 3,
    TEXT_ROW_COST = 6,
    GRID_ROW_COST = 5,
    BUCKET_ROW_COST = 16,

    /* Asking another index means keeping it up to date, which may cost more than it saves. */
    GOOD_ENOUGH = 640,
};

static const wd_tables *narrow(const wd_world *world, const wd_tables *tables,
                               wd_component needed) {
    static const wd_tables none;
    if (needed >= world->archetypes.holdings.count) {
        return &none;
    }
    const wd_holding *holding = &world->archetypes.holdings.items[needed];
    if (holding->was_ever_a_tag) {
        const wd_registration *registration = wd_schema_component(&world->schema, needed);
        if (!registration || wd_type_is_tag(registration->type)) {
            return tables;
        }
    }
    return holding->tables.count < tables->count ? &holding->tables : tables;
}

const wd_tables *wd_plan_tables(const wd_world *world, const wd_filter *filter,
                                const wd_tables *tables) {
    for (size_t i = 0; i < filter->all.count; i++) {
        tables = narrow(world, tables, filter->all.ids[i]);
    }
    for (size_t i = 0; i < filter->where_count; i++) {
        tables = narrow(world, tables, filter->where[i].path.component);
    }
    return filter->near ? narrow(world, tables, filter->near->axes.component) : tables;
}

/* No more of the table's rows than this pass the terms. */
static size_t most_rows(const wd_filter *filter, const wd_table *table) {
    size_t rows = table->count, with_any = 0;
    for (size_t i = 0; i < filter->all.count; i++) {
        rows = WD_MIN(rows, wd_table_holders(table, filter->all.ids[i]));
    }
    for (size_t i = 0; i < filter->none.count; i++) {
        rows = WD_MIN(rows, table->count - wd_table_holders(table, filter->none.ids[i]));
    }
    for (size_t i = 0; i < filter->any.count; i++) {
        with_any += wd_table_holders(table, filter->any.ids[i]);
    }
    return filter->any.count ? WD_MIN(rows, with_any) : rows;
}

size_t wd_plan_scan_cost(const wd_world *world, const wd_filter *filter, size_t enough) {
    const wd_tables *tables = wd_plan_tables(world, filter, &world->archetypes.sorted);
    /* Only the first test is made on every row. */
    size_t row_cost = !filter->where_count                          ? NEAR_ROW_COST
                      : filter->where->path.type->kind <= WD_ENTITY ? NUMBER_ROW_COST
                                                                    : TEXT_ROW_COST;
    size_t cost = tables->count * TABLE_COST;
    for (size_t i = 0; i < tables->count && cost <= enough; i++) {
        size_t rows = most_rows(filter, tables->items[i]);
        cost += rows ? rows * row_cost + tables->items[i]->count / TAG_ROWS_PER_COST : 0;
    }
    return cost;
}

wd_query_plan wd_plan_choose(wd_world *world, const wd_filter *filter, const double *centre) {
    bool may_use_grid = centre && filter->near;
    if (!may_use_grid && !filter->where_count) {
        return (wd_query_plan){0};
    }
    wd_query_plan scan = {.cost = wd_plan_scan_cost(world, filter, WD_CHEAP_SCAN)};
    if (scan.cost <= WD_CHEAP_SCAN) {
        return scan;
    }
    size_t rows;
    wd_grid *grid = may_use_grid ? wd_grid_find(world, filter, centre, &rows) : NULL;
    wd_query_plan best = {.cost = grid ? rows * GRID_ROW_COST : SIZE_MAX, .grid = grid};
    for (size_t i = 0; i < filter->where_count && best.cost > GOOD_ENOUGH; i++) {
        wd_bucket bucket;
        if (wd_bucket_find(world, &filter->where[i], &bucket) &&
            bucket.rows * BUCKET_ROW_COST < best.cost) {
            best = (wd_query_plan){.cost = bucket.rows * BUCKET_ROW_COST, .bucket = bucket};
        }
    }
    if (best.cost != SIZE_MAX && scan.cost <= best.cost) {
        scan.cost = wd_plan_scan_cost(world, filter, best.cost);
    }
    return scan.cost <= best.cost ? scan : best;
}

bool wd_plan_run(wd_world *world, const wd_query_plan *plan, const wd_filter *filter,
                 const double centre[3], wd_ids *places) {
    places->count = 0;
    if (plan->grid) {
        wd_grid_offer(plan->grid, places);
        wd_filter_places(world, filter, NULL, places);
    } else if (plan->bucket.index) {
        world->indexes.examined += plan->bucket.rows;
        wd_bucket_offer(&plan->bucket, places);
        wd_filter_places(world, filter, centre, places);
    }
    return plan->grid || plan->bucket.index;
}

enum { LANES = 4, MOST_RANKED = 32, ROW_BITS = 22, RANK_BITS = 9 };

typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

/* Each goes to its rank, the number of keys below it. Counting those takes no branch on the keys.
 */
WD_ALWAYS_INLINE void sort_by_rank(wd_ids *places, const int32_t *keys, size_t vectors) {
    lanes all[MOST_RANKED / LANES], ranks[MOST_RANKED / LANES] = {0};
    memcpy(all, keys, vectors * sizeof *all);
    size_t count = places->count;
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t k = 0; k < vectors; k++) {
            ranks[k] -= all[k] > keys[i];
        }
    }
    int32_t to[MOST_RANKED];
    memcpy(to, ranks, vectors * sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        places->items[to[i]] =
            (uint64_t)(keys[i] >> ROW_BITS) << 32 | (keys[i] & ((1 << ROW_BITS) - 1));
    }
}

void wd_places_sort(wd_ids *places) {
    const uint64_t short_bits = (uint64_t)((1 << RANK_BITS) - 1) << 32 | ((1 << ROW_BITS) - 1);
    int32_t keys[MOST_RANKED] = {0};
    uint64_t bits = places->count <= MOST_RANKED ? 0 : UINT64_MAX;
    for (size_t i = 0, count = bits ? 0 : places->count; i < count; i++) {
        bits |= places->items[i];
        keys[i] = (int32_t)(places->items[i] >> 32 << ROW_BITS | places->items[i]);
    }
    if (bits & ~short_bits) {
        wd_ids_sort(places);
    } else if (places->count <= MOST_RANKED / 2) {
        sort_by_rank(places, keys, MOST_RANKED / LANES / 2);
    } else {
        sort_by_rank(places, keys, MOST_RANKED / LANES);
    }
}
