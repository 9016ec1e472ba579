/* A hash map from bytes to a pointer. Its order is not to be relied on. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/buffer.h"

typedef struct wd_name_entry {
    wd_bytes key; /* the caller's, which must last as long as the entry */
    void *value;  /* NULL in an unused entry */
    uint64_t hash;
} wd_name_entry;

/* All zero is an empty map. */
typedef struct wd_names {
    wd_name_entry *entries;
    size_t count, capacity;
    uint64_t seed;
} wd_names;

void *wd_names_find(const wd_names *names, wd_bytes key);

/* A NULL value removes the key. Returns the value that it had, if any. */
void *wd_names_put(wd_names *names, wd_bytes key, void *value);
void wd_names_free(wd_names *names);

/* Words to end a message about a name that is not there: see wd_hint. */
struct wd_hint;
void wd_names_hint(const wd_names *names, struct wd_hint *hint);

#endif
