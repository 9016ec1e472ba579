/* A cache: operations recorded now, to be applied to a world later, in the order recorded. */
#ifndef WORLDD_CACHE_H
#define WORLDD_CACHE_H

#include "world.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Destroy it before its world. */
typedef struct wd_cache wd_cache;

wd_cache *wd_cache_make(wd_world *world);
void wd_cache_free(wd_cache *cache);

/* Returns a stand-in that later operations of this cache may name. Each apply makes a new entity
 * for it, which wd_cache_created then gives. */
wd_entity wd_cache_create(wd_cache *cache);
wd_entity wd_cache_created(const wd_cache *cache, wd_entity stand_in);

/* The value is copied; NULL means the default. */
bool wd_cache_set(wd_cache *cache, wd_entity entity, wd_component component, const void *value,
                  wd_error *error);
bool wd_cache_unset(wd_cache *cache, wd_entity entity, wd_component component, wd_error *error);
void wd_cache_destroy(wd_cache *cache, wd_entity entity);

/* Applies all or nothing, and keeps the operations. One on an entity that is dead by its turn is
 * skipped, and counted in `skipped` if that is not NULL. */
bool wd_cache_apply(wd_cache *cache, size_t *skipped, wd_error *error);
void wd_cache_clear(wd_cache *cache);
size_t wd_cache_count(const wd_cache *cache);

#ifdef __cplusplus
}
#endif
#endif
