/* A loop during which every change applies at once, for callers that keep no pointer to a column.
 *
 * It visits the entities that matched when it began, less those that have since died or stopped
 * matching, each once. A `near` keeps the centre that it began with.
 *
 * It has two gears. While nothing has moved, it hands out batches of rows in place. Before anything
 * else changes or searches the world, call wd_walk_list: the entities that are left go into a list,
 * and wd_walk_next tests each again just before its turn. A filter that looks at values is listed
 * from the start, since any write could change what matches.
 *
 *     wd_walk_begin(walk, filter);
 *     while ((batch = wd_walk_next_batch(walk))) { ... }
 *     while ((entity = wd_walk_next(walk, false))) { ... }
 *     wd_walk_end(walk);
 */
#ifndef WORLD_WALK_H
#define WORLD_WALK_H

#include "world/filter.h"

typedef struct wd_walk wd_walk;

/* One walk serves any number of loops, one after another. */
wd_walk *wd_walk_create(wd_world *world);
void wd_walk_destroy(wd_walk *walk);

/* The filter's terms must last until the end; its conditions and `near` are copied. Any other walk
 * that is open must be listed. */
void wd_walk_begin(wd_walk *walk, const wd_filter *filter);
void wd_walk_end(wd_walk *walk);

/* NULL after the last, and once the walk is listed. */
const wd_batch *wd_walk_next_batch(wd_walk *walk);

/* Lists the rows of the present batch from `next_row` on, and all later ones. The batch's pointers
 * are then void. Returns the length of the list. */
size_t wd_walk_list(wd_walk *walk, uint32_t next_row);

/* The next listed entity that still matches; zero after the last. A caller that knows that the
 * world `is_unchanged` since the walk began saves the test. */
wd_entity wd_walk_next(wd_walk *walk, bool is_unchanged);

/* The values of the present batch, or the value of the present entity, for a data component that
 * is in the filter's `all`. Only a batch can be opened for writing. */
const void *wd_walk_read(const wd_walk *walk, wd_component component);
void *wd_walk_write(wd_walk *walk, wd_component component);

#endif
