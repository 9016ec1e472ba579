/* What the grid shares with the other indexes. */
#ifndef WORLD_INDEX_STATE_H
#define WORLD_INDEX_STATE_H

#include "world.h"

typedef enum wd_index_kind {
    WD_BY_FIELD,
    WD_BY_CELL,
    WD_BY_PARENT,
    WD_BY_PARENT_AND_NAME
} wd_index_kind;

typedef struct wd_index {
    wd_index_kind kind;
    wd_path path;
    wd_axes axes;
    double cells_per_unit; /* a power of two */
    wd_grid_kind grid;
    wd_filter among; /* the terms of a WD_GRID_OF_TERMS, which lie in `term_ids` */
    wd_component *term_ids;

    wd_world *world;
    wd_cursor cursor;

    /* By slot, and apart, since catching up reads only the keys and looking up only `next`. The
     * entities with one key are a list, linked by slot plus one. */
    uint64_t *keys; /* zero if the slot's entity is not in the index */
    uint32_t *next, *previous;
    uint64_t slot_mask;
    wd_map heads;
    unsigned age;
} wd_index;

/* index.c */
wd_index *wd_index_add(wd_world *world, wd_index draft);
void wd_index_catch_up(wd_index *index);
void wd_index_put(wd_index *index, uint64_t slot, uint64_t key);

/* Appends the packed places of all that have one of the keys, which it overwrites. */
void wd_index_offer_keys(const wd_index *index, uint64_t *keys, size_t count, wd_ids *places);

/* grid.c */
bool wd_grid_admits(const wd_index *grid, uint64_t slot);
uint64_t wd_grid_key(const wd_index *grid, const void *value);
void wd_grid_put_rows(void *context, const wd_batch *rows, const void *column);
bool wd_grid_offer(wd_world *world, const wd_filter *filter, const double centre[3],
                   wd_ids *places);

#endif
