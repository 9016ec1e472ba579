#include "borrow.h"

#include "rows.h"

enum { CACHED_LOG_BYTES = 1 << 19, FEW_ROWS = 2 };

static uint8_t *baseline_of(const wd_world *world, const wd_borrow *borrow) {
    return world->borrows.baselines.data + borrow->baseline_at;
}

static size_t bytes_of(const wd_borrow *borrow) {
    return (size_t)borrow->rows * borrow->column->size;
}

static void take_baseline(wd_world *world, wd_borrow *borrow) {
    if (!borrow->has_baseline) {
        borrow->baseline_at = world->borrows.baselines.size;
        wd_buffer_extend(&world->borrows.baselines, wd_align_up(bytes_of(borrow), 32));
    }
    memcpy(baseline_of(world, borrow), wd_column_at(borrow->column, borrow->first_row),
           bytes_of(borrow));
    borrow->has_baseline = true;
}

/* It is followed by the rows' stamps, if each had its own, and then their values. */
typedef struct overwritten {
    wd_borrow borrow;
    uint64_t mask[WD_BLOCK_WORDS];
    uint32_t stamp_count, shared_stamp;
} overwritten;

static void undo_block(wd_world *world, void *entry, bool undone) {
    (void)undone;
    const overwritten *was = entry;
    const wd_borrow *borrow = &was->borrow;
    wd_column *column = borrow->column;
    const uint32_t *stamps = (const uint32_t *)(was + 1);
    const uint8_t *values = (const uint8_t *)(stamps + was->stamp_count);
    WD_EACH_BIT (i, was->mask, borrow->rows) {
        uint32_t row = borrow->first_row + i;
        memcpy(wd_column_at(column, row), values + (size_t)i * column->size, column->size);
        wd_stamp_undone(world, column, row, was->stamp_count ? stamps[i] : was->shared_stamp);
        if (wd_is_indexed(&world->stamps, column->component)) {
            wd_note_reshaped(world, borrow->table->ids[row]);
        }
    }
}

/* Rows that were made or last written together share theirs. */
static bool stamps_differ(const wd_borrow *borrow) {
    const wd_column *column = borrow->column;
    if (!column->row_stamps || wd_block_of(column, borrow->first_row)->is_whole) {
        return false;
    }
    const uint32_t *stamps = column->row_stamps + borrow->first_row;
    return memcmp(stamps, stamps + 1, (borrow->rows - 1) * sizeof *stamps) != 0;
}

static void log_block(wd_world *world, const wd_borrow *borrow, const uint64_t *mask) {
    const wd_column *column = borrow->column;
    uint32_t stamp_count = stamps_differ(borrow) ? borrow->rows : 0;
    size_t stamp_bytes = stamp_count * sizeof(uint32_t);
    overwritten *entry = wd_undo_add(&world->undo, undo_block,
                                     sizeof *entry + stamp_bytes + bytes_of(borrow), false);
    entry->borrow = *borrow;
    entry->stamp_count = stamp_count;
    entry->shared_stamp = wd_row_stamp(&world->stamps, column, borrow->first_row);
    memcpy(entry->mask, mask, sizeof entry->mask);
    if (stamp_bytes) {
        memcpy(entry + 1, column->row_stamps + borrow->first_row, stamp_bytes);
    }
    /* A long log would push the columns out of the processor's cache. */
    const wd_kernels *kernels =
        world->undo.entries.size > CACHED_LOG_BYTES ? world->kernels : &wd_kernels_portable;
    kernels->copy_aside((uint8_t *)(entry + 1) + stamp_bytes, baseline_of(world, borrow),
                        bytes_of(borrow));
}

/* It brings the baseline up to date too. */
static void settle_rows(wd_world *world, const wd_borrow *borrow, const uint64_t *mask,
                        size_t changed) {
    wd_column *column = borrow->column;
    for (uint32_t i = 0; changed--; i++) {
        i = wd_bits_seek(mask, i, borrow->rows);
        uint8_t *old = baseline_of(world, borrow) + (size_t)i * column->size;
        wd_row_touch(world, (wd_place){borrow->table, borrow->first_row + i}, column, old);
        wd_value_move(old, wd_column_at(column, borrow->first_row + i), column->size);
    }
}

WD_SLOW_PATH static bool settle_by_comparing(wd_world *world, const wd_borrow *borrow) {
    wd_column *column = borrow->column;
    uint64_t mask[WD_BLOCK_WORDS];
    const uint8_t *baseline = baseline_of(world, borrow);
    world->kernels->compare_rows(mask, baseline, wd_column_at(column, borrow->first_row),
                                 column->size, borrow->rows);
    bool is_whole = wd_bits_are_first(mask, WD_BLOCK_ROWS);
    size_t changed = is_whole ? WD_BLOCK_ROWS : wd_bits_count(mask, WD_BLOCK_WORDS);
    if (changed * 8 < borrow->rows || changed <= FEW_ROWS) {
        settle_rows(world, borrow, mask, changed);
        return false;
    }
    wd_note_many_writes(&world->stamps, column);
    if (wd_undo_is_on(&world->undo)) {
        log_block(world, borrow, mask);
    }
    if (is_whole) {
        wd_stamp_whole_block(&world->stamps, column, borrow->first_row);
        return true;
    }
    wd_stamp_block(&world->stamps, column, borrow->first_row);
    if (column->row_stamps) {
        world->kernels->put_stamps(column->row_stamps + borrow->first_row, mask,
                                   wd_row_stamp_now(&world->stamps), borrow->rows);
    }
    return true;
}

/* Returns whether the baseline is out of date. */
static inline bool settle(wd_world *world, const wd_borrow *borrow) {
    if (!borrow->has_baseline) {
        wd_stamp_block(&world->stamps, borrow->column, borrow->first_row);
        wd_note_many_writes(&world->stamps, borrow->column);
    }
    return borrow->has_baseline && settle_by_comparing(world, borrow);
}

static void settle_and_go_on(wd_world *world, wd_borrow *borrow) {
    if (settle(world, borrow)) {
        take_baseline(world, borrow);
    }
}

void wd_borrows_settle(wd_world *world) {
    /* Where two overlap, the later one's baseline is never the older, so it must be undone first.
     */
    for (size_t i = 0; i < world->borrows.count; i++) {
        settle_and_go_on(world, &world->borrows.items[i]);
    }
}

void wd_borrows_settle_component(wd_world *world, wd_component component) {
    for (size_t i = 0; i < world->borrows.count; i++) {
        if (world->borrows.items[i].column->component == component) {
            settle_and_go_on(world, &world->borrows.items[i]);
        }
    }
}

void wd_borrows_refresh(wd_world *world) {
    for (size_t i = 0; i < world->borrows.count; i++) {
        take_baseline(world, &world->borrows.items[i]);
    }
}

void wd_borrow_start_any(wd_world *world, wd_table *table, wd_column *column, uint32_t first_row,
                         uint32_t rows) {
    for (wd_borrow *outer = world->borrows.items;
         outer < world->borrows.items + world->borrows.count; outer++) {
        if (outer->column != column ||
            outer->first_row / WD_BLOCK_ROWS != first_row / WD_BLOCK_ROWS) {
            continue;
        }
        if (outer->first_row <= first_row && first_row + rows <= outer->first_row + outer->rows) {
            return;
        }
        settle_and_go_on(world, outer);
    }
    wd_vector_reserve(&world->borrows, 1);
    wd_borrow *borrow = &world->borrows.items[world->borrows.count++];
    *borrow = (wd_borrow){table, column, first_row, rows, false, 0};
    if (world->stamps.exact || wd_undo_is_on(&world->undo)) {
        take_baseline(world, borrow);
    }
}

void wd_borrows_end_any(wd_world *world, size_t keep) {
    for (size_t i = keep; i < world->borrows.count; i++) {
        settle(world, &world->borrows.items[i]);
    }
    if (world->borrows.items[keep].has_baseline) {
        world->borrows.baselines.size = world->borrows.items[keep].baseline_at;
    }
    world->borrows.count = keep;
}

bool wd_borrows_cover(const wd_world *world, const wd_column *column, uint32_t row) {
    for (size_t i = 0; i < world->borrows.count; i++) {
        const wd_borrow *borrow = &world->borrows.items[i];
        if (borrow->column == column && row - borrow->first_row < borrow->rows) {
            return true;
        }
    }
    return false;
}
