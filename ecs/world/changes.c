#include "state.h"

enum { SHORTEST_LOG = 65536 };

#define REBASE_AT (UINT64_C(1) << 31)

/* Row stamps have 32 bits, so now and then their base moves up. Those that it passes become zero.
 */
static void rebase(wd_world *world) {
    uint64_t rise = world->stamp - world->stamp_base - REBASE_AT / 2;
    world->stamp_base += rise;
    for (size_t i = 0; world->exact_changes && i < world->sorted_tables.count; i++) {
        const wd_table *table = world->sorted_tables.items[i];
        WD_EACH_COLUMN (column, table) {
            for (uint32_t row = 0; row < table->count; row++) {
                if (!wd_block_of(column, row)->is_whole) {
                    uint32_t *stamp = &column->row_stamps[row];
                    *stamp = *stamp > rise ? (uint32_t)(*stamp - rise) : 0;
                }
            }
        }
    }
}

void wd_stamp_advance(wd_world *world) {
    /* The undo log holds row stamps too, so this waits for it to be empty. */
    if (WD_UNLIKELY(++world->stamp - world->stamp_base >= REBASE_AT) && !wd_undo_is_on(world)) {
        rebase(world);
    }
}

void wd_block_split_whole(const wd_world *world, wd_column *column, uint32_t row) {
    uint32_t stamp = wd_row_stamp(world, column, row);
    uint32_t *stamps = column->row_stamps + (row - row % WD_BLOCK_ROWS);
    for (uint32_t i = 0; i < WD_BLOCK_ROWS; i++) {
        stamps[i] = stamp;
    }
    wd_block_of(column, row)->is_whole = false;
}

void wd_column_unlist(wd_world *world, wd_column *column) {
    if (!column->stamp) {
        return;
    }
    wd_holding *holding = &world->holdings.items[column->component];
    *(column->newer ? &column->newer->older : &holding->newest) = column->older;
    if (column->older) {
        column->older->newer = column->newer;
    }
}

void wd_column_promote(wd_world *world, wd_column *column) {
    wd_holding *holding = &world->holdings.items[column->component];
    wd_column_unlist(world, column);
    column->stamp = holding->stamp;
    column->newer = NULL;
    column->older = holding->newest;
    if (column->older) {
        column->older->newer = column;
    }
    holding->newest = column;
}

void wd_changes_skip(wd_world *world, uint64_t marks) {
    WD_CHECK(!wd_undo_is_on(world));
    world->stamp += marks;
    wd_stamp_advance(world);
}

wd_mark wd_world_mark(wd_world *world) {
    wd_borrows_settle(world);
    world->undo_marked_bytes = world->undo.size;
    wd_stamp_advance(world);
    return world->stamp - 1;
}

wd_cursor wd_changes_now(wd_world *world) {
    uint64_t position = world->reshaped_dropped + world->reshaped.count;
    world->reshaped_seen = position + 1;
    return (wd_cursor){wd_world_mark(world), position};
}

wd_cursor wd_changes_now_quietly(wd_world *world) {
    size_t marked_bytes = world->undo_marked_bytes;
    wd_cursor now = wd_changes_now(world);
    world->undo_marked_bytes = marked_bytes;
    return now;
}

void wd_reshaped_append(wd_world *world, wd_entity entity) {
    wd_ids *log = &world->reshaped;
    bool last_is_unseen =
        log->count && world->reshaped_dropped + log->count >= world->reshaped_seen;
    if (last_is_unseen && log->items[log->count - 1] == entity) {
        return;
    }
    /* Past this length, looking at every entity costs little more than reading the log. */
    if (log->count >= 2 * SHORTEST_LOG && log->count >= world->entity_count / 2) {
        size_t dropped = log->count / 2;
        log->count -= dropped;
        memmove(log->items, log->items + dropped, log->count * sizeof *log->items);
        world->reshaped_dropped += dropped;
    }
    wd_vector_push(log, entity);
}

bool wd_changes_reshaped(const wd_world *world, wd_cursor since, const wd_entity **entities,
                         size_t *count) {
    bool reaches = since.log_position >= world->reshaped_dropped;
    size_t first = reaches ? since.log_position - world->reshaped_dropped : world->reshaped.count;
    *count = world->reshaped.count - first;
    *entities = *count ? world->reshaped.items + first : NULL;
    return reaches;
}

bool wd_column_changes(const wd_world *world, const wd_column *column, uint32_t first_row,
                       uint32_t rows, wd_mark since, uint64_t *mask) {
    const wd_block *block = wd_block_of(column, first_row);
    if (block->stamp <= since) {
        return false;
    }
    if (block->is_whole || !column->row_stamps || since < world->stamp_base) {
        wd_bits_fill(mask, WD_BLOCK_WORDS, rows);
        return true;
    }
    world->kernels->find_stamps(mask, column->row_stamps + first_row,
                                (uint32_t)(since - world->stamp_base), rows);
    return wd_bits_any(mask, WD_BLOCK_WORDS);
}

bool wd_changes_touched(const wd_world *world, wd_component component, wd_mark since) {
    return component < world->holdings.count &&
           (world->holdings.items[component].stamp > since || world->borrows.count);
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
    for (const wd_column *column = world->holdings.items[component].newest;
         column && column->stamp > since; column = column->older) {
        wd_vector_push(&ranks, world->ranks.items[column->table->number]);
    }
    /* In the order of iteration, which does not depend on the order of the writes. */
    wd_ids_sort(&ranks);
    for (size_t i = 0; i < ranks.count; i++) {
        const wd_table *table = world->sorted_tables.items[ranks.items[i]];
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
           (!column->row_stamps || since < world->stamp_base ||
            wd_row_stamp(world, column, row) > since - world->stamp_base);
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
