/* What changed since a moment: the one source for commits, indexes, watchers and deltas.
 *
 * Changed values are found by their stamps. Entities that were created or destroyed, or gained or
 * lost a component, tag or parent, are in a bounded log. The log says only "look at this entity
 * again": it repeats itself, and it names entities whose change was undone. */
#ifndef WORLD_CHANGES_H
#define WORLD_CHANGES_H

#include "base/ids.h"
#include "worldd/query.h"

typedef struct wd_cursor {
    wd_mark mark;
    uint64_t log_position;
} wd_cursor;

wd_cursor wd_changes_now(wd_world *world);

/* False if the log no longer reaches back so far: look at every entity instead. The ids last until
 * the world next changes. */
bool wd_changes_reshaped(const wd_world *world, wd_cursor since, const wd_entity **entities,
                         size_t *count);

/* `rows->mask` marks the rows of `column` that were gained or changed. Must not change the world.
 */
typedef void wd_changed_fn(void *context, const wd_batch *rows, const void *column);

void wd_changes_values(wd_world *world, wd_component component, wd_mark since, wd_changed_fn *fn,
                       void *context);

/* Appends those entities. */
void wd_changes_list(wd_world *world, wd_component component, wd_mark since, wd_ids *entities);

/* For each entity, its value if that was gained or changed, and else NULL. */
void wd_changes_look_up(wd_world *world, const wd_entity *entities, size_t count,
                        wd_component component, wd_mark since, const void **values);

/* False if no value of the component can have changed. */
bool wd_changes_touched(const wd_world *world, wd_component component, wd_mark since);

/* Moves the stamp on by this many marks at once, so that a test can reach its wrap. */
void wd_changes_skip(wd_world *world, uint64_t marks);

#endif
