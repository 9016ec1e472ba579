/* A hash map from a non-zero integer to an integer. Its order is not to be relied on. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/buffer.h"

typedef struct wd_map_entry {
    uint64_t key; /* zero in an unused entry */
    uint64_t value;
} wd_map_entry;

/* All zero is an empty map. */
typedef struct wd_map {
    wd_map_entry *entries;
    size_t count, capacity;
} wd_map;

static inline uint64_t wd_hash_mix(uint64_t value) {
    __extension__ unsigned __int128 product = (unsigned __int128)value * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* For tables in memory only: it may change between versions. */
uint64_t wd_hash_bytes(wd_bytes bytes, uint64_t seed);

/* Pointers to values last until the map next gains or loses a key. */
static inline uint64_t *wd_map_find(const wd_map *map, uint64_t key) {
    if (map->count == 0) {
        return NULL;
    }
    for (size_t at = wd_hash_mix(key);; at++) {
        wd_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == 0) {
            return NULL;
        }
        if (entry->key == key) {
            return &entry->value;
        }
    }
}

static inline void wd_map_prefetch(const wd_map *map, uint64_t key) {
    if (map->count) {
        __builtin_prefetch(&map->entries[wd_hash_mix(key) & (map->capacity - 1)]);
    }
}

/* A new key's value is zero. */
uint64_t *wd_map_insert(wd_map *map, uint64_t key);
bool wd_map_remove(wd_map *map, uint64_t key);
void wd_map_clear(wd_map *map);
void wd_map_free(wd_map *map);

#endif
