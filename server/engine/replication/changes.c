#include "replication/changes.h"

enum { ALWAYS_WORTH_LISTING = 1024, SPARE_LISTS = 16 };

typedef struct listing {
    wd_ids *list;
    size_t most;
} listing;

static void list_rows(void *context, const wd_batch *rows, const void *column) {
    (void)column;
    const listing *self = context;
    if (self->list->count <= self->most) {
        WD_EACH_ROW (row, rows) {
            wd_vector_push(self->list, rows->entities[row]);
        }
    }
}

wd_changed wd_changed_values(wd_change_cache *cache, wd_world *world, wd_cursor since,
                             wd_component component) {
    if (!wd_changes_touched(world, component, since.mark)) {
        return (wd_changed){0};
    }
    size_t most = WD_MAX(wd_world_entity_count(world) / 16, ALWAYS_WORTH_LISTING);
    uint64_t *known = wd_map_insert(&cache->known, since.mark << 16 | component);
    if (*known == 0) {
        if (cache->used == cache->lists.count) {
            wd_vector_push(&cache->lists, (wd_ids){0});
        }
        wd_ids *fresh = &cache->lists.items[cache->used];
        fresh->count = 0;
        wd_changes_values(world, component, since.mark, list_rows, &(listing){fresh, most});
        *known = ++cache->used;
    }
    const wd_ids *list = &cache->lists.items[*known - 1];
    return (wd_changed){list->items, list->count > most ? SIZE_MAX : list->count};
}

wd_changed wd_changed_shapes(const wd_world *world, wd_cursor since) {
    wd_changed changed;
    if (!wd_changes_reshaped(world, since, &changed.entities, &changed.count)) {
        changed.count = SIZE_MAX;
    }
    return changed;
}

void wd_change_cache_clear(wd_change_cache *cache) {
    if (cache->used > SPARE_LISTS) {
        wd_change_cache_free(cache);
    } else if (cache->used) {
        wd_map_clear(&cache->known);
        cache->used = 0;
    }
}

void wd_change_cache_free(wd_change_cache *cache) {
    for (size_t i = 0; i < cache->lists.count; i++) {
        wd_vector_free(&cache->lists.items[i]);
    }
    wd_vector_free(&cache->lists);
    wd_map_free(&cache->known);
    cache->used = 0;
}
