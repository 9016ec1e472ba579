/* Columns are handed out as bare memory. To learn what a system wrote, a copy of the rows (their
 * baseline) is kept and compared afterwards, which also drops writes of an equal value. Settling is
 * that comparison: it turns the writes into stamps and undo entries. */
#ifndef WORLD_BORROW_H
#define WORLD_BORROW_H

#include "table.h"

/* Rows that an iteration has handed out to be written. */
typedef struct wd_borrow {
    wd_table *table;
    wd_column *column;
    uint32_t first_row, rows;
    bool has_baseline;
    size_t baseline_at; /* in `baselines`: the rows as they were when last settled */
} wd_borrow;

typedef struct wd_borrows {
    wd_borrow *items;
    size_t count, capacity;
    wd_buffer baselines;
} wd_borrows;

/* rows.h has the quicker forms of these two. */
void wd_borrow_start_any(wd_world *world, wd_table *table, wd_column *column, uint32_t first_row,
                         uint32_t rows);
void wd_borrows_end_any(wd_world *world, size_t keep);

void wd_borrows_settle(wd_world *world);
void wd_borrows_settle_component(wd_world *world, wd_component component);

/* Takes the rows as they now are for the baseline. */
void wd_borrows_refresh(wd_world *world);

/* Whether a borrow will notice a write to this row. */
bool wd_borrows_cover(const wd_world *world, const wd_column *column, uint32_t row);

#endif
