#include "replication/changes.h"

enum { ALWAYS_WORTH_LISTING = 1024, SPARE_LISTS = 16, SIEVE_BITS_FOR_EACH = 32 };

static size_t most_to_list(const wd_world *world) {
    return WD_MAX(wd_world_entity_count(world) / 16, ALWAYS_WORTH_LISTING);
}

typedef struct listing {
    wd_ids *list;
    size_t most;
} listing;

static void list_rows(void *context, const wd_batch *rows, const void *column) {
    (void)column;
    const listing *self = context;
    if (self->list->count > self->most) {
        return;
    }
    if (rows->dense) {
        wd_ids_append(self->list, rows->entities, rows->count);
        return;
    }
    WD_EACH_ROW (row, rows) {
        wd_vector_push(self->list, rows->entities[row]);
    }
}

/* `is_new` if the caller is to fill it in. Shapes go under the component zero. */
static wd_change_list *list_for(wd_change_cache *cache, uint64_t since, wd_component component,
                                bool *is_new) {
    uint64_t *known = wd_map_insert(&cache->known, (since + 1) << 16 | component);
    *is_new = *known == 0;
    if (*is_new) {
        if (cache->used == cache->lists.count) {
            wd_vector_push(&cache->lists, (wd_change_list){0});
        }
        wd_change_list *fresh = &cache->lists.items[cache->used];
        fresh->entities.count = fresh->sieve.count = 0;
        *known = ++cache->used;
    }
    return &cache->lists.items[*known - 1];
}

static wd_changed with_sieve(wd_changed changed, wd_ids *sieve) {
    if (changed.count && sieve->count == 0) {
        size_t words = 1;
        while (words * 64 < changed.count * SIEVE_BITS_FOR_EACH) {
            words *= 2;
        }
        wd_vector_reserve(sieve, words);
        memset(sieve->items, 0, words * sizeof *sieve->items);
        sieve->count = words;
        for (size_t i = 0; i < changed.count; i++) {
            wd_bits_put(sieve->items, changed.entities[i] & (words * 64 - 1), true);
        }
    }
    return (wd_changed){changed.entities, changed.count, sieve->items, sieve->count * 64};
}

wd_changed wd_changed_values(wd_change_cache *cache, wd_world *world, wd_cursor since,
                             wd_component component) {
    if (!wd_changes_touched(world, component, since.mark)) {
        return (wd_changed){0};
    }
    size_t most = most_to_list(world);
    bool is_new;
    wd_change_list *list = list_for(cache, since.mark, component, &is_new);
    if (is_new) {
        wd_changes_values(world, component, since.mark, list_rows,
                          &(listing){&list->entities, most});
    }
    wd_changed changed = {.entities = list->entities.items, .count = list->entities.count};
    return changed.count > most ? (wd_changed){.count = SIZE_MAX}
                                : with_sieve(changed, &list->sieve);
}

wd_changed wd_changed_shapes(wd_change_cache *cache, const wd_world *world, wd_cursor since) {
    wd_changed changed = {0};
    if (!wd_changes_reshaped(world, since, &changed.entities, &changed.count)) {
        changed.count = SIZE_MAX;
    }
    bool is_new;
    return changed.count == 0 || changed.count > most_to_list(world)
               ? changed
               : with_sieve(changed, &list_for(cache, since.log_position, 0, &is_new)->sieve);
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
        wd_vector_free(&cache->lists.items[i].entities);
        wd_vector_free(&cache->lists.items[i].sieve);
    }
    wd_vector_free(&cache->lists);
    wd_map_free(&cache->known);
    cache->used = 0;
}
