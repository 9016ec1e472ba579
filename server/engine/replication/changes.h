/* Which entities changed since a cursor, worked out once for all the subscriptions that share it.
 */
#ifndef ENGINE_CHANGES_H
#define ENGINE_CHANGES_H

#include "base/bits.h"
#include "state/state.h"

typedef struct wd_changed {
    const wd_entity *entities; /* in no order, and with repeats */
    size_t count;              /* SIZE_MAX if there are too many to be worth listing */
    const uint64_t *sieve;     /* a bit for the low bits of each */
    size_t sieve_bits;         /* a power of two; zero if there is no sieve */
} wd_changed;

/* With a sieve: false if the entity is surely not among them. */
static inline bool wd_changed_may_hold(const wd_changed *changed, wd_entity entity) {
    return wd_bits_get(changed->sieve, entity & (changed->sieve_bits - 1));
}

typedef struct wd_change_list {
    wd_ids entities, sieve;
} wd_change_list;

/* All zero is an empty one. It is good until the world next changes, and must then be cleared. */
typedef struct wd_change_cache {
    wd_map known;
    WD_VECTOR(wd_change_list) lists; /* those from `used` on are spare */
    size_t used;
} wd_change_cache;

wd_changed wd_changed_values(wd_change_cache *cache, wd_world *world, wd_cursor since,
                             wd_component component);
wd_changed wd_changed_shapes(wd_change_cache *cache, const wd_world *world, wd_cursor since);
void wd_change_cache_clear(wd_change_cache *cache);
void wd_change_cache_free(wd_change_cache *cache);

#endif
