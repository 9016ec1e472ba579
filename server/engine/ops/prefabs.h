/* Prefabs: patterns for an entity and its children. */
#ifndef ENGINE_OPS_PREFABS_H
#define ENGINE_OPS_PREFABS_H

#include "ops/values.h"

typedef struct wd_prefab wd_prefab;

typedef struct wd_prefab_child {
    wd_bytes name;
    wd_prefab *prefab;
} wd_prefab_child;

struct wd_prefab {
    const char *name;
    wd_bytes components; /* packed, to be read again when the schema changes */
    wd_prefab_child *children;
    size_t child_count;

    wd_values values;        /* the components as they were last read, */
    uint64_t schema_version; /* under this schema; zero if they were not */
    wd_arena arena;
};

wd_prefab *wd_prefab_find(const wd_ops *ops, wd_bytes name, wd_error *error);

/* Fills an empty `values` with the prefab's, for others to be read over them. */
bool wd_prefab_values(wd_ops *ops, wd_prefab *prefab, wd_values *values, wd_error *error);

/* Frees what it has read. */
void wd_prefab_release(wd_prefab *prefab);

#endif
