#include "base/map.h"

#include "base/slab.h"

enum { SMALLEST_CAPACITY = 16 };

uint64_t wd_hash_bytes(wd_bytes bytes, uint64_t seed) {
    const uint8_t *at = bytes.data;
    size_t left = bytes.size;
    uint64_t hash = wd_hash_mix(seed ^ left) + 1;
    for (; left >= 8; at += 8, left -= 8) {
        uint64_t word;
        memcpy(&word, at, 8);
        hash = wd_hash_mix(hash ^ word) + seed;
    }
    uint64_t tail = 0;
    while (left) {
        tail = tail << 8 | at[--left];
    }
    return wd_hash_mix(hash ^ tail);
}

static wd_map_entry *probe(const wd_map *map, uint64_t key) {
    for (size_t at = wd_hash_mix(key);; at++) {
        wd_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key || entry->key == 0) {
            return entry;
        }
    }
}

static void grow(wd_map *map) {
    wd_map old = *map;
    map->capacity = WD_MAX(old.capacity * 2, SMALLEST_CAPACITY);
    map->entries = wd_slab_zeroed(map->capacity * sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].key) {
            *probe(map, old.entries[i].key) = old.entries[i];
        }
    }
    wd_slab_free(old.entries);
}

uint64_t *wd_map_insert(wd_map *map, uint64_t key) {
    WD_CHECK(key != 0);
    if (map->count >= map->capacity / 8 * 5) {
        grow(map);
    }
    wd_map_entry *entry = probe(map, key);
    if (entry->key == 0) {
        *entry = (wd_map_entry){key, 0};
        map->count++;
    }
    return &entry->value;
}

bool wd_map_remove(wd_map *map, uint64_t key) {
    if (!wd_map_find(map, key)) {
        return false;
    }
    /* Later entries of the run move back into the hole, so that no tombstone is needed. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t home = wd_hash_mix(map->entries[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].key = 0;
    map->count--;
    return true;
}

void wd_map_clear(wd_map *map) {
    /* A map that was once large must not make every later clearing slow. */
    if (map->capacity > 16 * (map->count + SMALLEST_CAPACITY)) {
        wd_map_free(map);
    } else if (map->count) {
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
        map->count = 0;
    }
}

void wd_map_free(wd_map *map) {
    wd_slab_free(map->entries);
    *map = (wd_map){0};
}
