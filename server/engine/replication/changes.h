/* Which entities changed since a cursor, worked out once for all the subscriptions that share it.
 */
#ifndef ENGINE_CHANGES_H
#define ENGINE_CHANGES_H

#include "core/state.h"

typedef struct wd_changed {
    const wd_entity *entities; /* in no order, and with repeats */
    size_t count;              /* SIZE_MAX if there are too many to be worth listing */
} wd_changed;

/* All zero is an empty one. It is good until the world next changes, and must then be cleared. */
typedef struct wd_change_cache {
    wd_map known;
    WD_VECTOR(wd_ids) lists; /* those from `used` on are spare */
    size_t used;
} wd_change_cache;

wd_changed wd_changed_values(wd_change_cache *cache, wd_world *world, wd_cursor since,
                             wd_component component);
wd_changed wd_changed_shapes(const wd_world *world, wd_cursor since);
void wd_change_cache_clear(wd_change_cache *cache);
void wd_change_cache_free(wd_change_cache *cache);

#endif
