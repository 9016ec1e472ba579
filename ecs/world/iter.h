/* The iterations that are open, one inside another. */
#ifndef WORLD_ITER_H
#define WORLD_ITER_H

#include "table.h"
#include "world/filter.h"

typedef struct wd_iters {
    wd_iter **items; /* those from `depth` on are spare */
    size_t count, capacity;
    size_t depth;
} wd_iters;

/* Of the current batch's first row. */
wd_place wd_iter_place(const wd_iter *iter);

/* Calls `fn` with the entities, as dense batches. */
void wd_entities_hand_out(const wd_ids *entities, wd_matches_fn *fn, void *context);

/* Ends those deeper than `depth`, and leaves the queue alone. */
void wd_iters_abandon(wd_world *world, size_t depth);
void wd_iters_free(wd_world *world);

#endif
