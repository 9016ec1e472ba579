#include "ops/prefabs.h"

wd_prefab *wd_prefab_find(const wd_ops *ops, wd_bytes name, wd_error *error) {
    wd_prefab *prefab = wd_string_map_find(&ops->catalog->prefabs, name);
    if (!prefab) {
        wd_fail_unknown(error, "prefab", name, &ops->catalog->prefabs);
    }
    return prefab;
}

bool wd_prefab_values(wd_ops *ops, wd_prefab *prefab, wd_values *values, wd_error *error) {
    if (prefab->schema_version != ops->state->schema->version) {
        wd_prefab_release(prefab);
        prefab->values.arena = &prefab->arena;
        if (!ops->links.read_values(ops->state, prefab->components, &prefab->values, error)) {
            return false;
        }
        prefab->schema_version = ops->state->schema->version;
    }
    wd_values_copy(values, &prefab->values);
    return true;
}

void wd_prefab_release(wd_prefab *prefab) {
    wd_values_release(&prefab->values);
    wd_arena_free(&prefab->arena);
    prefab->schema_version = 0;
}
