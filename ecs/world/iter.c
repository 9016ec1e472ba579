/* Iterating: by scanning the tables a block at a time or, where an index helps, over the places
 * that it offers. Both go by table and then by row. */
#include "iter.h"

#include "world/entity.h"

#include "filter.h"
#include "plan.h"
#include "rows.h"
#include "world/family.h"

/* An index's rows share a batch while they lie this close. */
enum { WIDEST_GAP_ROWS = 16 };

struct wd_iter {
    wd_world *world;
    const wd_filter *filter;
    double centre[3];
    size_t outer_borrows;
    size_t examined, planned; /* rows in all, and those that the plan has told the world of */

    wd_batch batch;
    wd_table *table; /* the batch's */
    uint32_t first_row;

    const wd_tables *tables; /* to scan; NULL when there are `places` instead */
    size_t next;             /* in either */
    uint32_t next_row;
    uint32_t whole_rows; /* the table's count if every row of it matches, else zero */
    WD_VECTOR(const uint64_t *) bitsets;
    wd_tag_test tag_test;
    wd_ids places;

    wd_ids skipped; /* places */
    size_t next_skipped;
};

static void choose_source(wd_iter *iter) {
    wd_world *world = iter->world;
    const wd_filter *filter = iter->filter;
    iter->tables = NULL;
    if (filter->near && !wd_near_centre(world, filter->near, iter->centre)) {
        return;
    }
    uint64_t before = world->indexes.examined;
    wd_query_plan plan = wd_plan_choose(world, filter, iter->centre);
    if (!wd_plan_run(world, &plan, filter, iter->centre, &iter->places)) {
        iter->tables = wd_plan_tables(world, filter, &world->archetypes.sorted);
    }
    iter->examined = iter->planned = world->indexes.examined - before;
}

static wd_iter *begin(wd_world *world, const wd_filter *filter) {
    if (world->iters.depth == world->iters.count) {
        wd_vector_push(&world->iters, WD_NEW(wd_iter));
    }
    wd_iter *iter = world->iters.items[world->iters.depth++];
    iter->world = world;
    iter->filter = filter;
    iter->outer_borrows = world->borrows.count;
    iter->table = NULL;
    iter->whole_rows = 0;
    iter->examined = iter->planned = iter->next = iter->next_skipped = iter->places.count =
        iter->skipped.count = 0;
    choose_source(iter);
    return iter;
}

wd_iter *wd_iter_begin_filter(wd_world *world, const wd_filter *filter) {
    wd_iter *iter = begin(world, filter);
    wd_places_sort(&iter->places);
    for (size_t i = 0; i < filter->skip_count; i++) {
        wd_place place = wd_place_of(world, filter->skip[i]);
        if (place.table) {
            wd_vector_push(&iter->skipped, wd_place_pack(iter->world, place));
        }
    }
    wd_ids_sort(&iter->skipped);
    return iter;
}

/* Lists the bitsets of the terms that only some rows hold, and counts those that all do. */
static size_t gather(wd_iter *iter, const wd_table *table, const wd_terms *terms,
                     size_t *universal) {
    size_t before = iter->bitsets.count;
    *universal = 0;
    for (size_t i = 0; i < terms->count; i++) {
        const wd_tag *tag = wd_table_tag(table, terms->ids[i]);
        if (tag ? tag->holders == table->count : wd_table_slot(table, terms->ids[i]) != 0) {
            ++*universal;
        } else if (tag && tag->holders) {
            wd_vector_push(&iter->bitsets, tag->bits);
        }
    }
    return iter->bitsets.count - before;
}

/* False if no row of it can match. */
static bool prepare_table(wd_iter *iter, const wd_table *table) {
    const wd_filter *filter = iter->filter;
    wd_tag_test *test = &iter->tag_test;
    size_t universal;
    iter->bitsets.count = 0;
    test->all_count = gather(iter, table, &filter->all, &universal);
    if (test->all_count + universal < filter->all.count) {
        return false;
    }
    test->any_count = gather(iter, table, &filter->any, &universal);
    if (universal) {
        iter->bitsets.count -= test->any_count;
        test->any_count = 0;
    } else if (filter->any.count && !test->any_count) {
        return false;
    }
    test->none_count = gather(iter, table, &filter->none, &universal);
    test->bitsets = iter->bitsets.items;
    return universal == 0;
}

/* Among thousands of small tables, each is several waits for memory unless it is asked for early.
 * Call it at each step of a walk. False if there was no need. */
static bool fetch_tables_ahead(const wd_tables *tables, size_t at) {
    enum { CACHED_TABLES = 1024, AHEAD = 12, LINE_BYTES = 64, TABLE_LINES = 4 };
    if (tables->count <= CACHED_TABLES || at + AHEAD >= tables->count) {
        return false;
    }
    for (size_t line = 0; line < TABLE_LINES; line++) {
        __builtin_prefetch((const char *)tables->items[at + AHEAD] + line * LINE_BYTES);
    }
    __builtin_prefetch(tables->items[at + AHEAD / 2]->slot_of);
    return true;
}

static void fetch_coming_tables(const wd_iter *iter) {
    if (!fetch_tables_ahead(iter->tables, iter->next)) {
        return;
    }
    const wd_table *table = iter->tables->items[iter->next];
    __builtin_prefetch(table->ids);
    for (size_t i = 0; i < iter->filter->all.count; i++) {
        const wd_column *column = wd_table_column(table, iter->filter->all.ids[i]);
        if (column) {
            __builtin_prefetch(column->data);
            __builtin_prefetch(column->blocks);
            __builtin_prefetch(column->row_stamps);
        }
    }
}

static bool scan_block(wd_iter *iter) {
    while (!iter->table || iter->next_row >= iter->table->count) {
        if (iter->next == iter->tables->count) {
            return false;
        }
        wd_table *table = iter->tables->items[iter->next++];
        fetch_coming_tables(iter);
        iter->table = table->count && prepare_table(iter, table) ? table : NULL;
        iter->next_row = 0;
    }
    wd_batch *batch = &iter->batch;
    iter->first_row = iter->next_row;
    batch->count = WD_MIN(iter->table->count - iter->first_row, WD_BLOCK_ROWS);
    iter->next_row += batch->count;
    if (batch->count == WD_BLOCK_ROWS) {
        memset(batch->mask, 0xff, sizeof batch->mask);
    } else {
        wd_bits_fill(batch->mask, WD_BLOCK_WORDS, batch->count);
    }
    batch->dense = iter->bitsets.count == 0;
    if (!batch->dense) {
        iter->world->kernels->match_tags(batch->mask, &iter->tag_test, iter->first_row / 64);
    }
    bool tests_values = iter->filter->where_count || iter->filter->near;
    iter->examined += batch->dense || !tests_values ? batch->count
                                                    : wd_bits_count(batch->mask, WD_BLOCK_WORDS) +
                                                          wd_bits_words(batch->count);
    if (tests_values) {
        batch->dense = false;
        wd_block_passes(iter->filter, (wd_place){iter->table, iter->first_row}, batch->count,
                        iter->centre, batch->mask);
    }
    iter->whole_rows = batch->dense && !iter->skipped.count ? iter->table->count : 0;
    return true;
}

static bool take_places(wd_iter *iter) {
    if (iter->next == iter->places.count) {
        return false;
    }
    uint64_t first = iter->places.items[iter->next], last = first;
    wd_place place = wd_place_unpack(iter->world, first);
    iter->table = place.table;
    iter->first_row = place.row;
    memset(iter->batch.mask, 0, sizeof iter->batch.mask);
    for (; iter->next < iter->places.count; iter->next++) {
        uint64_t next = iter->places.items[iter->next];
        if (next - last > WIDEST_GAP_ROWS || next / WD_BLOCK_ROWS != first / WD_BLOCK_ROWS) {
            break;
        }
        wd_bits_put(iter->batch.mask, next - first, true);
        last = next;
    }
    iter->batch.count = (uint32_t)(last - first) + 1;
    iter->batch.dense = first == last;
    return true;
}

static void clear_skipped(wd_iter *iter) {
    uint64_t first = wd_place_pack(iter->world, (wd_place){iter->table, iter->first_row});
    for (; iter->next_skipped < iter->skipped.count; iter->next_skipped++) {
        uint64_t place = iter->skipped.items[iter->next_skipped];
        if (place >= first + iter->batch.count) {
            break;
        }
        if (place >= first) {
            wd_bits_put(iter->batch.mask, place - first, false);
            iter->batch.dense = false;
        }
    }
}

WD_SLOW_PATH static const wd_batch *find_batch(wd_iter *iter) {
    wd_batch *batch = &iter->batch;
    while (iter->tables ? scan_block(iter) : take_places(iter)) {
        if (iter->skipped.count) {
            clear_skipped(iter);
        }
        if (batch->dense || wd_bits_any(batch->mask, WD_BLOCK_WORDS)) {
            batch->dense = batch->dense || wd_bits_are_first(batch->mask, batch->count);
            batch->entities = iter->table->ids + iter->first_row;
            return batch;
        }
    }
    iter->table = NULL;
    return NULL;
}

const wd_batch *wd_iter_next(wd_iter *iter) {
    wd_borrows_end(iter->world, iter->outer_borrows);
    if (!iter->table || iter->next_row + WD_BLOCK_ROWS > iter->whole_rows) {
        return find_batch(iter);
    }
    /* One whole block after another: only its place differs. */
    iter->first_row = iter->next_row;
    iter->next_row += WD_BLOCK_ROWS;
    iter->examined += WD_BLOCK_ROWS;
    iter->batch.entities += WD_BLOCK_ROWS;
    return &iter->batch;
}

void wd_entities_hand_out(const wd_ids *entities, wd_matches_fn *fn, void *context) {
    size_t count = entities->count;
    for (size_t first = 0; first < count; first += WD_BATCH_ROWS) {
        wd_batch rows = {
            (uint32_t)WD_MIN(count - first, WD_BATCH_ROWS), true, entities->items + first, {0}};
        wd_bits_fill(rows.mask, WD_BATCH_WORDS, rows.count);
        fn(context, &rows);
    }
}

static void hand_out_places(wd_iter *iter, wd_matches_fn *fn, void *context) {
    uint64_t *items = iter->places.items;
    size_t count = iter->places.count;
    for (size_t i = 0; i < count; i++) {
        wd_place place = wd_place_unpack(iter->world, items[i]);
        items[i] = place.table->ids[place.row];
    }
    wd_entities_hand_out(&iter->places, fn, context);
}

size_t wd_filter_each(wd_world *world, const wd_filter *filter, wd_matches_fn *fn, void *context) {
    WD_CHECK(filter->skip_count == 0);
    wd_iter *iter = begin(world, filter);
    hand_out_places(iter, fn, context);
    for (const wd_batch *batch; iter->tables && (batch = wd_iter_next(iter));) {
        fn(context, batch);
    }
    wd_iters_abandon(world, world->iters.depth - 1);
    return iter->examined;
}

size_t wd_filter_each_within(wd_world *world, const wd_filter *source, const wd_filter *filter,
                             wd_matches_fn *fn, void *context) {
    double centre[3] = {0};
    if (filter->near && !wd_near_centre(world, filter->near, centre)) {
        return 0;
    }
    wd_iter *iter = begin(world, source);
    size_t tried = iter->places.count;
    wd_filter_places(world, filter, centre, &iter->places);
    hand_out_places(iter, fn, context);
    if (iter->tables) {
        iter->tables = wd_plan_tables(world, filter, iter->tables);
    }
    for (const wd_batch *batch; iter->tables && (batch = wd_iter_next(iter));) {
        wd_batch rows = *batch;
        rows.dense = false;
        tried += wd_bits_count(rows.mask, WD_BATCH_WORDS);
        wd_block_passes(filter, wd_iter_place(iter), rows.count, centre, rows.mask);
        WD_EACH_ROW (row, &rows) {
            wd_place place = {iter->table, iter->first_row + (uint32_t)row};
            wd_bits_put(rows.mask, row, wd_place_has_terms(filter, place));
        }
        fn(context, &rows);
    }
    wd_iters_abandon(world, world->iters.depth - 1);
    return tried;
}

static wd_column *column_of(const wd_iter *iter, wd_component component) {
    return iter->table ? wd_table_column(iter->table, component) : NULL;
}

const void *wd_iter_read(wd_iter *iter, wd_component component) {
    const wd_column *column = column_of(iter, component);
    return column ? wd_column_at(column, iter->first_row) : NULL;
}

void *wd_iter_write(wd_iter *iter, wd_component component) {
    wd_column *column = column_of(iter, component);
    if (!column || component == WD_PARENT) {
        return NULL;
    }
    wd_borrow_start(iter->world, iter->table, column, iter->first_row, iter->batch.count);
    return wd_column_at(column, iter->first_row);
}

bool wd_iter_changed(wd_iter *iter, wd_component component, wd_mark since,
                     uint64_t mask[WD_BATCH_WORDS]) {
    const wd_column *column = column_of(iter, component);
    wd_borrows_settle(iter->world);
    bool any = column && wd_column_changes(iter->world, column, iter->first_row, iter->batch.count,
                                           since, mask);
    for (size_t i = 0; i < WD_BATCH_WORDS; i++) {
        mask[i] = any ? mask[i] & iter->batch.mask[i] : 0;
    }
    return wd_bits_any(mask, WD_BATCH_WORDS);
}

wd_place wd_iter_place(const wd_iter *iter) {
    return (wd_place){iter->table, iter->first_row};
}

size_t wd_iter_examined(const wd_iter *iter) {
    return iter->examined;
}

size_t wd_world_open_iterations(const wd_world *world) {
    return world->iters.depth;
}

void wd_iters_abandon(wd_world *world, size_t depth) {
    if (world->iters.depth > depth) {
        world->indexes.examined +=
            world->iters.items[depth]->examined - world->iters.items[depth]->planned;
        wd_borrows_end(world, world->iters.items[depth]->outer_borrows);
        world->iters.depth = depth;
    }
}

bool wd_iter_end(wd_iter *iter, wd_error *error) {
    wd_world *world = iter->world;
    WD_CHECK(world->iters.depth > 0 && world->iters.items[world->iters.depth - 1] == iter);
    wd_iters_abandon(world, world->iters.depth - 1);
    return world->iters.depth > 0 || world->queue.ops.size == 0 || wd_queue_apply(world, error);
}

void wd_iters_free(wd_world *world) {
    for (size_t i = 0; i < world->iters.count; i++) {
        wd_iter *iter = world->iters.items[i];
        wd_vector_free(&iter->bitsets);
        wd_vector_free(&iter->places);
        wd_vector_free(&iter->skipped);
        free(iter);
    }
    wd_vector_free(&world->iters);
}
