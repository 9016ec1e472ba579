/* Stamps record when each value last changed. A component, a column, a block of rows and a row each
 * have one that is no older than those within it, so a search for changes skips what has none. */
#ifndef WORLD_STAMPS_H
#define WORLD_STAMPS_H

#include "table.h"

enum { WD_RECENT_WRITES = 256 };

typedef struct wd_component_stamps {
    uint64_t stamp;    /* the newest of its columns' */
    wd_column *newest; /* the first of those that have a stamp */

    /* Once it has had an index: a ring of the entities last written, which spares an index that is
     * only a little behind from searching the stamps. Else NULL. */
    wd_entity *recent;
    uint64_t writes;
} wd_component_stamps;

typedef struct wd_stamps {
    uint64_t now;
    uint64_t base; /* a row's stamp has 32 bits, and counts from here */
    bool exact;    /* rows have stamps, and not only blocks */
    WD_VECTOR(wd_component_stamps) components;
} wd_stamps;

void wd_stamp_advance(wd_world *world);
wd_component_stamps *wd_stamps_of(wd_stamps *stamps, wd_component component);

void wd_stamps_keep_recent(wd_stamps *stamps, wd_component component);
void wd_stamps_free(wd_stamps *stamps);

static inline bool wd_is_indexed(const wd_stamps *stamps, wd_component component) {
    return stamps->components.items[component].recent != NULL;
}

/* Every write to a value that an entity already had makes one of these two calls. */
static inline void wd_note_write(wd_stamps *stamps, const wd_column *column, uint32_t row) {
    wd_component_stamps *component = &stamps->components.items[column->component];
    if (component->recent) {
        component->recent[component->writes++ % WD_RECENT_WRITES] = column->table->ids[row];
    }
}

static inline void wd_note_many_writes(wd_stamps *stamps, const wd_column *column) {
    stamps->components.items[column->component].writes += WD_RECENT_WRITES + 1;
}

/* Gives a column its component's stamp, and with that the first place among its columns. */
void wd_column_promote(wd_stamps *stamps, wd_column *column);
void wd_column_unlist(wd_stamps *stamps, wd_column *column);
void wd_block_split_whole(const wd_stamps *stamps, wd_column *column, uint32_t row);

static inline uint32_t wd_row_stamp_now(const wd_stamps *stamps) {
    return (uint32_t)(stamps->now - stamps->base);
}

/* Zero without exact changes, and for a row that last changed before the stamp base. */
static inline uint32_t wd_row_stamp(const wd_stamps *stamps, const wd_column *column,
                                    uint32_t row) {
    const wd_block *block = wd_block_of(column, row);
    if (block->is_whole) {
        return (uint32_t)(WD_MAX(block->stamp, stamps->base) - stamps->base);
    }
    return column->row_stamps ? column->row_stamps[row] : 0;
}

static inline void wd_stamp_column(wd_stamps *stamps, wd_column *column) {
    if (column->stamp != stamps->now) {
        stamps->components.items[column->component].stamp = stamps->now;
        wd_column_promote(stamps, column);
    }
}

/* Gives each row of this one's block a stamp of its own, if they have none. */
static inline void wd_block_split(const wd_stamps *stamps, wd_column *column, uint32_t row) {
    if (WD_UNLIKELY(wd_block_of(column, row)->is_whole)) {
        wd_block_split_whole(stamps, column, row);
    }
}

static inline void wd_stamp_block(wd_stamps *stamps, wd_column *column, uint32_t row) {
    wd_block *block = wd_block_of(column, row);
    if (block->stamp != stamps->now) {
        wd_block_split(stamps, column, row);
        block->stamp = stamps->now;
        wd_stamp_column(stamps, column);
    }
}

/* Stamps all WD_BLOCK_ROWS rows of a block. */
static inline void wd_stamp_whole_block(wd_stamps *stamps, wd_column *column, uint32_t row) {
    *wd_block_of(column, row) = (wd_block){stamps->now, .is_whole = column->row_stamps != NULL};
    wd_stamp_column(stamps, column);
}

static inline void wd_stamp_row(wd_stamps *stamps, wd_column *column, uint32_t row) {
    wd_stamp_block(stamps, column, row);
    if (column->row_stamps) {
        column->row_stamps[row] = wd_row_stamp_now(stamps);
    }
}

#endif
