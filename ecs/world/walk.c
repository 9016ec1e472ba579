#include "world/walk.h"

#include "rows.h"

typedef struct placed_batch {
    wd_batch rows;
    wd_place first;
} placed_batch;

struct wd_walk {
    wd_world *world;
    wd_filter filter;
    wd_near near;
    wd_arena conditions;
    size_t outer_borrows;
    wd_place place; /* of the present batch or entity */

    WD_VECTOR(placed_batch) batches;
    size_t next_batch;
    wd_ids listed;
    size_t next_listed;
};

wd_walk *wd_walk_create(wd_world *world) {
    wd_walk *walk = WD_NEW(wd_walk);
    walk->world = world;
    return walk;
}

void wd_walk_destroy(wd_walk *walk) {
    wd_walk_end(walk);
    wd_arena_free(&walk->conditions);
    wd_vector_free(&walk->batches);
    wd_vector_free(&walk->listed);
    free(walk);
}

static void copy_conditions(wd_walk *walk) {
    size_t count = walk->filter.where_count;
    wd_condition *copies =
        wd_arena_copy(&walk->conditions, walk->filter.where, count * sizeof *copies);
    for (wd_condition *copy = copies; copy < copies + count; copy++) {
        if (copy->value) {
            copy->value = wd_arena_copy(&walk->conditions, copy->value, copy->path.type->size);
            wd_value_retain(copy->path.type, copy->value, 1);
        }
    }
    walk->filter.where = copies;
}

static void release_conditions(wd_walk *walk) {
    for (size_t i = 0; i < walk->filter.where_count; i++) {
        const wd_condition *copy = &walk->filter.where[i];
        if (copy->value) {
            wd_value_release(copy->path.type, copy->value, 1);
        }
    }
    walk->filter.where_count = 0;
    wd_arena_rewind(&walk->conditions, (wd_arena_mark){0});
}

static void keep_filter(wd_walk *walk, const wd_filter *filter) {
    walk->filter = *filter;
    if (filter->where_count) {
        copy_conditions(walk);
    }
    if (filter->near) {
        walk->near = *filter->near;
        walk->filter.near = &walk->near;
        if (wd_near_centre(walk->world, filter->near, walk->near.at)) {
            walk->near.of = 0;
        }
    }
}

static void list_rows(wd_walk *walk, const wd_batch *rows, uint32_t first_row) {
    wd_ids *listed = &walk->listed;
    wd_vector_reserve(listed, rows->count - first_row);
    for (uint32_t row = first_row; row < rows->count; row++) {
        listed->items[listed->count] = rows->entities[row];
        listed->count += wd_bits_get(rows->mask, row);
    }
}

void wd_walk_begin(wd_walk *walk, const wd_filter *filter) {
    keep_filter(walk, filter);
    walk->outer_borrows = walk->world->borrows.count;
    walk->batches.count = walk->next_batch = walk->listed.count = walk->next_listed = 0;
    bool looks_at_values = filter->where_count || filter->near;
    if (looks_at_values && !filter->skip_count) {
        wd_filter_list(walk->world, &walk->filter, &walk->listed);
        return;
    }
    wd_iter *iter = wd_iter_begin_filter(walk->world, &walk->filter);
    for (const wd_batch *rows; (rows = wd_iter_next(iter));) {
        if (looks_at_values) {
            list_rows(walk, rows, 0);
        } else {
            wd_vector_push(&walk->batches, (placed_batch){*rows, wd_iter_place(iter)});
        }
    }
    wd_iter_end(iter, NULL);
}

void wd_walk_end(wd_walk *walk) {
    if (walk->batches.count) {
        wd_borrows_end(walk->world, walk->outer_borrows);
        walk->batches.count = walk->next_batch = 0;
    }
    if (walk->filter.where_count) {
        release_conditions(walk);
    }
}

const wd_batch *wd_walk_next_batch(wd_walk *walk) {
    wd_borrows_end(walk->world, walk->outer_borrows);
    if (walk->next_batch == walk->batches.count) {
        return NULL;
    }
    const placed_batch *batch = &walk->batches.items[walk->next_batch++];
    walk->place = batch->first;
    return &batch->rows;
}

size_t wd_walk_list(wd_walk *walk, uint32_t next_row) {
    wd_borrows_end(walk->world, walk->outer_borrows);
    if (walk->next_batch) {
        list_rows(walk, &walk->batches.items[walk->next_batch - 1].rows, next_row);
    }
    for (size_t i = walk->next_batch; i < walk->batches.count; i++) {
        list_rows(walk, &walk->batches.items[i].rows, 0);
    }
    walk->batches.count = walk->next_batch = 0;
    return walk->listed.count;
}

wd_entity wd_walk_next(wd_walk *walk, bool is_unchanged) {
    while (walk->next_listed < walk->listed.count) {
        wd_entity entity = walk->listed.items[walk->next_listed++];
        if (is_unchanged || wd_filter_matches(walk->world, &walk->filter, entity)) {
            walk->place = wd_place_of(walk->world, entity);
            return entity;
        }
    }
    return 0;
}

const void *wd_walk_read(const wd_walk *walk, wd_component component) {
    return wd_column_at(wd_table_column(walk->place.table, component), walk->place.row);
}

void *wd_walk_write(wd_walk *walk, wd_component component) {
    wd_place first = walk->place;
    wd_column *column = wd_table_column(first.table, component);
    wd_borrow_start(walk->world, first.table, column, first.row,
                    walk->batches.items[walk->next_batch - 1].rows.count);
    return wd_column_at(column, first.row);
}
