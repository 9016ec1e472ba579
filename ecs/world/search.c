/* Answers about a filter that need no loop in the caller. */
#include "filter.h"
#include "plan.h"
#include "spatial/axes.h"
#include "world.h"

enum { FEW_TABLES = 16, FEW_ROWS = 64, QUICK_NEAREST_COST = 1024 };

uint64_t wd_world_examined(const wd_world *world) {
    return world->indexes.examined;
}

static bool every_row_passes(const wd_filter *filter, const wd_table *table) {
    bool passes = true, has_any = filter->any.count == 0;
    for (size_t i = 0; i < filter->all.count; i++) {
        passes &= wd_table_holders(table, filter->all.ids[i]) == table->count;
    }
    for (size_t i = 0; i < filter->none.count; i++) {
        passes &= wd_table_holders(table, filter->none.ids[i]) == 0;
    }
    for (size_t i = 0; i < filter->any.count; i++) {
        has_any |= wd_table_holders(table, filter->any.ids[i]) == table->count;
    }
    return passes && has_any;
}

/* Whether an index of this component can count alone: every holder passes the terms, and they are
 * too many to scan. */
static bool index_can_count(const wd_world *world, const wd_filter *filter,
                            wd_component component) {
    if (component >= world->archetypes.holdings.count) {
        return false;
    }
    const wd_tables *tables = &world->archetypes.holdings.items[component].tables;
    bool has_terms = wd_filter_has_terms(filter);
    if (tables->count > FEW_TABLES) {
        return !has_terms;
    }
    size_t rows = 0;
    for (size_t i = 0; i < tables->count; i++) {
        if (has_terms && !every_row_passes(filter, tables->items[i])) {
            return false;
        }
        rows += tables->items[i]->count;
    }
    return rows >= FEW_ROWS;
}

static void count_rows(void *count, const wd_batch *rows) {
    *(size_t *)count += rows->dense ? rows->count : wd_bits_count(rows->mask, WD_BATCH_WORDS);
}

size_t wd_filter_count(wd_world *world, const wd_filter *filter) {
    const wd_near *near = filter->near;
    size_t count = 0;
    double centre[3];
    wd_bucket bucket;
    if (near && !filter->where_count && index_can_count(world, filter, near->axes.component) &&
        wd_near_centre(world, near, centre)) {
        wd_grid *grid = wd_grid_find(world, filter, centre, &(size_t){0});
        if (grid) {
            return wd_grid_count(grid);
        }
    } else if (!near && filter->where_count == 1 &&
               index_can_count(world, filter, filter->where->path.component) &&
               wd_bucket_find(world, filter->where, &bucket)) {
        return wd_bucket_count(&bucket, filter->where);
    }
    wd_filter_each(world, filter, count_rows, &count);
    return count;
}

static void list_rows(void *entities, const wd_batch *rows) {
    WD_EACH_ROW (row, rows) {
        wd_vector_push((wd_ids *)entities, rows->entities[row]);
    }
}

void wd_filter_list(wd_world *world, const wd_filter *filter, wd_ids *entities) {
    double centre[3] = {0};
    entities->count = 0;
    if (filter->near && !wd_near_centre(world, filter->near, centre)) {
        return;
    }
    wd_query_plan plan = wd_plan_choose(world, filter, centre);
    if (!wd_plan_run(world, &plan, filter, centre, entities)) {
        /* This scans too, and so keeps the order. */
        wd_filter_each(world, filter, list_rows, entities);
        return;
    }
    wd_places_sort(entities);
    for (size_t i = 0; i < entities->count; i++) {
        wd_place place = wd_place_unpack(world, entities->items[i]);
        entities->items[i] = place.table->ids[place.row];
    }
}

/* False if it is cheaper to look at every match. The search outwards may cost as much as that would
 * before it gives up, which few matches far away make it do. */
static bool search_outwards(wd_world *world, wd_nearest *nearest) {
    const wd_filter *filter = nearest->filter;
    if (wd_plan_scan_cost(world, filter, WD_CHEAP_SCAN) <= WD_CHEAP_SCAN) {
        return false;
    }
    if (wd_grid_nearest(world, nearest, QUICK_NEAREST_COST)) {
        return true;
    }
    wd_query_plan plan = wd_plan_choose(world, filter, NULL);
    size_t cost = plan.bucket.index ? plan.cost : wd_plan_scan_cost(world, filter, SIZE_MAX);
    return cost > QUICK_NEAREST_COST && wd_grid_nearest(world, nearest, cost);
}

wd_entity wd_filter_nearest(wd_world *world, const wd_filter *filter) {
    const wd_near *near = filter->near;
    wd_nearest nearest = {.filter = filter, .squared = near->radius * near->radius};
    if (!wd_near_centre(world, near, nearest.centre) || search_outwards(world, &nearest)) {
        return nearest.entity;
    }
    wd_ids *matches = &world->indexes.scratch;
    wd_filter_list(world, filter, matches);
    for (size_t i = 0; i < matches->count; i++) {
        wd_nearest_consider(&nearest,
                            wd_place_in_slot(world, matches->items[i] & world->slots.mask));
    }
    return nearest.entity;
}
