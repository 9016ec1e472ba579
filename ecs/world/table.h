/* The entities that hold one set of data components: a column for each, and a bitset for each tag
 * that any of them has held. Columns are contiguous, and stamped by blocks of 512 rows. */
#ifndef WORLD_TABLE_H
#define WORLD_TABLE_H

#include "base/kernels.h"
#include "schema/schema.h"

typedef struct wd_block {
    uint64_t stamp; /* not older than any of its rows' */
    bool is_whole;  /* it stands for theirs, so that changing every row writes none of them */
} wd_block;

typedef struct wd_column {
    uint8_t *data;
    uint32_t size; /* of a value */
    wd_component component;
    const wd_type *type;
    bool is_plain;  /* see wd_table_review */
    uint64_t stamp; /* not older than any of its blocks' */
    wd_block *blocks;
    uint32_t *row_stamps; /* above the world's stamp base; NULL without exact changes */
    struct wd_table *table;
    struct wd_column *newer, *older; /* of this component, by stamp */
} wd_column;

typedef struct wd_tag {
    wd_component component;
    uint32_t holders;
    bool is_plain;
    uint64_t *bits; /* whole blocks, clear past the last row */
} wd_tag;

enum { WD_TAG_SLOT = 0x8000 };

typedef struct wd_table {
    uint32_t count, capacity;
    uint16_t number; /* in the world's `tables` */

    wd_entity *ids;
    uint16_t *slot_of; /* by component: zero, 1 + its column, or WD_TAG_SLOT + its tag */
    uint32_t slot_count;
    WD_VECTOR(wd_tag) tags;
    size_t bytes; /* as counted in the world's heap */
    uint32_t column_count;
    wd_column columns[]; /* by component id */
} wd_table;

typedef WD_VECTOR(wd_table *) wd_tables;

typedef struct wd_place {
    wd_table *table; /* NULL for nowhere */
    uint32_t row;
} wd_place;

static inline unsigned wd_table_slot(const wd_table *table, wd_component component) {
    return component < table->slot_count ? table->slot_of[component] : 0;
}

static inline wd_column *wd_table_column(const wd_table *table, wd_component component) {
    unsigned index = wd_table_slot(table, component) - 1;
    return index < table->column_count ? (wd_column *)&table->columns[index] : NULL;
}

static inline wd_tag *wd_table_tag(const wd_table *table, wd_component component) {
    unsigned slot = wd_table_slot(table, component);
    return slot & WD_TAG_SLOT ? &table->tags.items[slot - WD_TAG_SLOT] : NULL;
}

static inline bool wd_table_has(const wd_table *table, uint32_t row, wd_component component) {
    unsigned slot = wd_table_slot(table, component);
    return slot & WD_TAG_SLOT ? wd_bits_get(table->tags.items[slot - WD_TAG_SLOT].bits, row)
                              : slot != 0;
}

static inline uint32_t wd_table_holders(const wd_table *table, wd_component component) {
    unsigned slot = wd_table_slot(table, component);
    return slot & WD_TAG_SLOT ? table->tags.items[slot - WD_TAG_SLOT].holders
           : slot             ? table->count
                              : 0;
}

static inline void *wd_column_at(const wd_column *column, uint32_t row) {
    return column->data + (size_t)row * column->size;
}

static inline wd_block *wd_block_of(const wd_column *column, uint32_t row) {
    return &column->blocks[row / WD_BLOCK_ROWS];
}

static inline void wd_tag_put(wd_tag *tag, uint32_t row, bool on) {
    tag->holders += (uint32_t)on - wd_bits_get(tag->bits, row);
    wd_bits_put(tag->bits, row, on);
}

static inline size_t wd_blocks_for(size_t rows) {
    return (rows + WD_BLOCK_ROWS - 1) / WD_BLOCK_ROWS;
}

#define WD_EACH_COLUMN(column, table)                                                              \
    for (wd_column *column = (wd_column *)(table)->columns,                                        \
                   *column##_end = (column) + (table)->column_count;                               \
         (column) != column##_end; (column)++)

/* `components` are sorted. */
wd_table *wd_table_make(wd_world *world, const wd_component *components, size_t count);
void wd_table_free(wd_world *world, wd_table *table);

/* Makes room for more rows. Unless `regardless`, it keeps within the world's memory. */
bool wd_table_grow(wd_world *world, wd_table *table, size_t extra_rows, bool regardless,
                   wd_error *error);

static inline bool wd_table_reserve(wd_world *world, wd_table *table, size_t extra_rows,
                                    bool regardless, wd_error *error) {
    return extra_rows <= table->capacity - table->count ||
           wd_table_grow(world, table, extra_rows, regardless, error);
}

/* Finds the tag's bitset, or adds a clear one. It lasts until the next is added. */
wd_tag *wd_table_add_tag(wd_world *world, wd_table *table, wd_component component);

/* After the schema has changed. Marks as plain the columns and tags that the commonest calls may
 * write without a check: those that are registered, not unique, and hold no blobs. */
void wd_table_review(wd_world *world, wd_table *table);

/* After it has been given its number, or its columns have moved or changed size. */
void wd_table_recount(wd_world *world, wd_table *table);

/* Gives back spare rows, and the bitsets of tags that no row holds. */
void wd_table_shrink(wd_world *world, wd_table *table);

#endif
