/* A hash map from bytes to a pointer. Its order is not to be relied on. */
#ifndef BASE_STRING_MAP_H
#define BASE_STRING_MAP_H

#include "base/buffer.h"

typedef struct wd_string_map_entry {
    wd_bytes key; /* the caller's, which must last as long as the entry */
    void *value;  /* NULL in an unused entry */
    uint64_t hash;
} wd_string_map_entry;

/* All zero is an empty map. */
typedef struct wd_string_map {
    wd_string_map_entry *entries;
    size_t count, capacity;
    uint64_t seed;
} wd_string_map;

void *wd_string_map_find(const wd_string_map *map, wd_bytes key);

/* A NULL value removes the key. Returns the value that it had, if any. */
void *wd_string_map_put(wd_string_map *map, wd_bytes key, void *value);
void wd_string_map_free(wd_string_map *map);

/* Words to end a message about a name that is not there: see wd_hint. */
struct wd_hint;
void wd_string_map_hint(const wd_string_map *map, struct wd_hint *hint);

#endif
