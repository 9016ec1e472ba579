#include "base/string_map.h"

#include "base/map.h"
#include "base/text.h"

static wd_string_map_entry *probe(const wd_string_map *map, wd_bytes key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        wd_string_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->value || (entry->hash == hash && wd_bytes_equal(entry->key, key))) {
            return entry;
        }
    }
}

static void grow(wd_string_map *map) {
    wd_string_map old = *map;
    map->capacity = WD_MAX(old.capacity * 2, 16);
    map->entries = wd_alloc_zeroed(map->capacity, sizeof *map->entries);
    if (old.capacity == 0) {
        /* Addresses are randomised, so a client cannot prepare keys that collide. */
        map->seed = wd_hash_mix((uintptr_t)map->entries);
    }
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value) {
            *probe(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
        }
    }
    free(old.entries);
}

static void remove_entry(wd_string_map *map, wd_string_map_entry *entry) {
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - map->entries[at].hash) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
}

void *wd_string_map_find(const wd_string_map *map, wd_bytes key) {
    return map->count ? probe(map, key, wd_hash_bytes(key, map->seed))->value : NULL;
}

void *wd_string_map_put(wd_string_map *map, wd_bytes key, void *value) {
    if (map->count >= map->capacity / 2) {
        grow(map);
    }
    uint64_t hash = wd_hash_bytes(key, map->seed);
    wd_string_map_entry *entry = probe(map, key, hash);
    void *old = entry->value;
    if (value) {
        *entry = (wd_string_map_entry){key, value, hash};
        map->count += !old;
    } else if (old) {
        remove_entry(map, entry);
    }
    return old;
}

void wd_string_map_free(wd_string_map *map) {
    free(map->entries);
    *map = (wd_string_map){0};
}

void wd_string_map_hint(const wd_string_map *map, wd_hint *hint) {
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value) {
            wd_hint_offer_bytes(hint, map->entries[i].key);
        }
    }
}
