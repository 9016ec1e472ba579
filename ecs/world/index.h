/* What the kinds of index have in common: hash_index.h, spatial/grid.h and page.c.
 *
 * An index is built when a read first needs it, and catches up with the world's changes before each
 * later one. A write only notes its entity in a ring. No result depends on which indexes exist. */
#ifndef WORLD_INDEX_H
#define WORLD_INDEX_H

#include "base/ids.h"
#include "spatial/demand.h"
#include "world/changes.h"

typedef struct wd_index wd_index;

typedef struct wd_index_kind {
    bool expires; /* when it has not been used for a while */
    void (*free)(wd_index *index);

    /* For wd_index_catch_up. `clear` empties it, and sizes it for the world's slots. */
    void (*clear)(wd_index *index);
    void (*put)(wd_index *index, uint64_t slot, const void *value); /* NULL takes the slot out */
    wd_changed_fn *put_rows;
} wd_index_kind;

/* The first member of each kind's own struct. */
struct wd_index {
    const wd_index_kind *kind;
    wd_world *world;
    wd_component component;  /* zero if it reads several */
    wd_component also_reads; /* or zero */
    unsigned age;

    /* How far it has caught up. */
    wd_cursor cursor;
    uint64_t writes, slot_mask;
};

typedef struct wd_indexes {
    wd_index **items;
    size_t count, capacity;
    wd_ids scratch;    /* for a search that calls no one back */
    uint64_t examined; /* rows, by every search so far */
    wd_demand demands[WD_DEMANDS];
} wd_indexes;

/* Returns a zeroed struct of that size, which the world owns. */
void *wd_index_add(wd_world *world, const wd_index_kind *kind, wd_component component,
                   size_t size_bytes);
void wd_index_catch_up(wd_index *index);
void wd_index_drop(wd_index *index);

/* Drops those that may read one component or, for zero, all. */
void wd_indexes_drop(wd_world *world, wd_component component);

/* Drops those that expire, and were not used between the last several calls. */
void wd_indexes_age(wd_world *world);

#endif
