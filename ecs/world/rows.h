/* The few changes that all others are made of. None can fail, and each logs its exact inverse, so
 * that undo puts back even the order of rows. */
#ifndef WORLD_ROWS_H
#define WORLD_ROWS_H

#include "world.h"

void wd_rows_log_append(wd_world *world, wd_table *table, uint32_t count);

/* There must be room. The caller fills in the rows' ids, slots, values and tags. */
static inline uint32_t wd_rows_append(wd_world *world, wd_table *table, uint32_t count) {
    if (wd_undo_is_on(&world->undo)) {
        wd_rows_log_append(world, table, count);
    }
    world->slots.entity_count += count;
    table->count += count;
    return table->count - count;
}

void wd_rows_stamp(wd_world *world, wd_column *column, uint32_t first_row, uint32_t count);

/* The last row takes its place. */
void wd_row_destroy(wd_world *world, wd_entity entity, wd_place place);

/* Returns its new row, where the columns that it did not have are the caller's to fill in. */
uint32_t wd_row_move(wd_world *world, wd_place from, wd_table *to);

void wd_row_put_tag(wd_world *world, wd_place place, wd_component tag, bool on);
void wd_row_log_toggle(wd_world *world, wd_place place, wd_component tag, bool on);

/* wd_row_put_tag, given the table's bitset. */
static inline void wd_row_toggle(wd_world *world, wd_place place, wd_tag *tag, bool on) {
    uint64_t *word = &tag->bits[place.row / 64], bit = UINT64_C(1) << place.row % 64;
    if (WD_LIKELY(!(*word & bit) == on)) {
        *word ^= bit;
        tag->holders += on ? 1 : -1;
        if (WD_UNLIKELY(world->reshaped.seen | world->undo.savepoints.count)) {
            wd_row_log_toggle(world, place, tag->component, on);
        }
    }
}

/* An equal value is no change. */
void wd_row_write(wd_world *world, wd_place place, wd_column *column, const void *value);

/* Logs `old` as the value to put back, and stamps the row. */
void wd_row_touch(wd_world *world, wd_place place, wd_column *column, const void *old);

/* After undo has put a value back: it takes the stamp that it had, unless a mark saw it go. */
static inline void wd_stamp_undone(wd_world *world, wd_column *column, uint32_t row, uint32_t had) {
    wd_block_split(&world->stamps, column, row);
    wd_stamp_block(&world->stamps, column, row);
    if (column->row_stamps) {
        column->row_stamps[row] =
            wd_undoing_is_a_change(&world->undo) ? wd_row_stamp_now(&world->stamps) : had;
    }
}

/* Starting and ending a borrow come between one batch and the next, while memory stands idle. So
 * the simplest case, a lone borrow that needs no baseline, makes no call. */
static inline void wd_borrow_start(wd_world *world, wd_table *table, wd_column *column,
                                   uint32_t first_row, uint32_t rows) {
    if (world->borrows.count || !world->borrows.capacity || world->stamps.exact ||
        wd_undo_is_on(&world->undo)) {
        wd_borrow_start_any(world, table, column, first_row, rows);
        return;
    }
    world->borrows.items[0] = (wd_borrow){table, column, first_row, rows, false, 0};
    world->borrows.count = 1;
}

static inline void wd_borrows_end(wd_world *world, size_t keep) {
    const wd_borrow *first = world->borrows.items;
    if (keep == 0 && world->borrows.count == 1 && !first->has_baseline) {
        wd_stamp_block(&world->stamps, first->column, first->first_row);
        wd_note_many_writes(&world->stamps, first->column);
        world->borrows.count = 0;
    } else if (world->borrows.count > keep) {
        wd_borrows_end_any(world, keep);
    }
}

#endif
