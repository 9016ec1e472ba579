#include "world.h"

void wd_changes_skip(wd_world *world, uint64_t marks) {
    WD_CHECK(!wd_undo_is_on(&world->undo));
    world->stamps.now += marks;
    wd_stamp_advance(world);
}

wd_mark wd_world_mark(wd_world *world) {
    wd_borrows_settle(world);
    world->undo.marked_bytes = world->undo.entries.size;
    wd_stamp_advance(world);
    return world->stamps.now - 1;
}

wd_cursor wd_changes_now(wd_world *world) {
    uint64_t position = wd_reshape_log_follow(&world->reshaped);
    return (wd_cursor){wd_world_mark(world), position};
}

wd_cursor wd_changes_now_quietly(wd_world *world) {
    size_t marked_bytes = world->undo.marked_bytes;
    wd_cursor now = wd_changes_now(world);
    world->undo.marked_bytes = marked_bytes;
    return now;
}

bool wd_column_changes(const wd_world *world, const wd_column *column, uint32_t first_row,
                       uint32_t rows, wd_mark since, uint64_t *mask) {
    const wd_block *block = wd_block_of(column, first_row);
    if (block->stamp <= since) {
        return false;
    }
    if (block->is_whole || !column->row_stamps || since < world->stamps.base) {
        wd_bits_fill(mask, WD_BLOCK_WORDS, rows);
        return true;
    }
    world->kernels->find_stamps(mask, column->row_stamps + first_row,
                                (uint32_t)(since - world->stamps.base), rows);
    return wd_bits_any(mask, WD_BLOCK_WORDS);
}

bool wd_changes_touched(const wd_world *world, wd_component component, wd_mark since) {
    return component < world->stamps.components.count &&
           (world->stamps.components.items[component].stamp > since || world->borrows.count);
}

static void report_column(wd_world *world, const wd_column *column, wd_mark since,
                          wd_changed_fn *fn, void *context) {
    const wd_table *table = column->table;
    for (uint32_t first = 0; first < table->count; first += WD_BLOCK_ROWS) {
        if (wd_block_of(column, first)->stamp <= since) {
            continue;
        }
        wd_batch rows = {.count = WD_MIN(table->count - first, WD_BLOCK_ROWS),
                         .entities = table->ids + first};
        if (wd_column_changes(world, column, first, rows.count, since, rows.mask)) {
            rows.dense = wd_bits_count(rows.mask, WD_BLOCK_WORDS) == rows.count;
            fn(context, &rows, wd_column_at(column, first));
        }
    }
}

void wd_changes_values(wd_world *world, wd_component component, wd_mark since, wd_changed_fn *fn,
                       void *context) {
    if (!wd_changes_touched(world, component, since)) {
        return;
    }
    wd_borrows_settle(world);
    wd_ids ranks = {0};
    for (const wd_column *column = world->stamps.components.items[component].newest;
         column && column->stamp > since; column = column->older) {
        wd_vector_push(&ranks, world->archetypes.ranks.items[column->table->number]);
    }
    /* In the order of iteration, which does not depend on the order of the writes. */
    wd_ids_sort(&ranks);
    for (size_t i = 0; i < ranks.count; i++) {
        const wd_table *table = world->archetypes.sorted.items[ranks.items[i]];
        report_column(world, wd_table_column(table, component), since, fn, context);
    }
    wd_vector_free(&ranks);
}

static void append_rows(void *ids, const wd_batch *rows, const void *column) {
    (void)column;
    WD_EACH_ROW (row, rows) {
        wd_vector_push((wd_ids *)ids, rows->entities[row]);
    }
}

void wd_changes_list(wd_world *world, wd_component component, wd_mark since, wd_ids *entities) {
    wd_changes_values(world, component, since, append_rows, entities);
}

static inline bool has_changed(const wd_world *world, const wd_column *column, uint32_t row,
                               wd_mark since) {
    return wd_block_of(column, row)->stamp > since &&
           (!column->row_stamps || since < world->stamps.base ||
            wd_row_stamp(&world->stamps, column, row) > since - world->stamps.base);
}

void wd_changes_look_up(wd_world *world, const wd_entity *entities, size_t count,
                        wd_component component, wd_mark since, const void **values) {
    if (world->borrows.count) {
        wd_borrows_settle(world);
    }
    for (size_t i = 0; i < count; i++) {
        wd_place place = wd_place_of(world, entities[i]);
        const wd_column *column = place.table ? wd_table_column(place.table, component) : NULL;
        values[i] = column && has_changed(world, column, place.row, since)
                        ? wd_column_at(column, place.row)
                        : NULL;
    }
}

bool wd_entity_changed(wd_world *world, wd_entity entity, wd_component component, wd_mark since) {
    const void *value;
    wd_changes_look_up(world, &entity, 1, component, since, &value);
    return value != NULL;
}
