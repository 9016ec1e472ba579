#include "game/prefabs.h"

#define BEING_CHECKED SIZE_MAX

static int compare_children(const void *a, const void *b) {
    return wd_bytes_compare(((const wd_prefab_child *)a)->name, ((const wd_prefab_child *)b)->name);
}

/* They are a map from name to prefab or, without names, a list of prefabs. */
static bool link_children(wd_runtime *runtime, wd_call *call, wd_declared_prefab *prefab) {
    const msgpack_object *given = prefab->named_children;
    bool is_map = wd_object_is(given, MSGPACK_OBJECT_MAP);
    if (given && !is_map && given->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "children must map each child's name to its prefab");
    }
    prefab->prefab.child_count = !given ? 0 : is_map ? given->via.map.size : given->via.array.size;
    prefab->prefab.children =
        WD_ARENA_NEW(&runtime->game->arena, wd_prefab_child, prefab->prefab.child_count);
    for (size_t i = 0; i < prefab->prefab.child_count; i++) {
        wd_prefab_child *child = &prefab->prefab.children[i];
        wd_bytes name;
        if ((is_map &&
             !wd_call_name(call, &given->via.map.ptr[i].key, "a child's name", &child->name)) ||
            !wd_call_name(call, is_map ? &given->via.map.ptr[i].val : &given->via.array.ptr[i],
                          "a child's prefab", &name) ||
            !(child->prefab = wd_prefab_find(call->ops, name, call->error))) {
            return false;
        }
    }
    wd_sort(prefab->prefab.children, is_map ? prefab->prefab.child_count : 0,
            sizeof *prefab->prefab.children, compare_children);
    return true;
}

static bool check_height(wd_call *call, wd_declared_prefab *prefab, size_t depth) {
    if (prefab->height == BEING_CHECKED) {
        return wd_fail(call->error, WD_CONFLICT, "the prefab %s is among its own descendants",
                       prefab->prefab.name);
    }
    size_t height = WD_MAX(prefab->height, 1);
    if (!WD_WITHIN(&call->state->limits, prefab_depth, depth + height, WD_TOO_LARGE,
                   "the depth of a prefab", call->error)) {
        return false;
    }
    if (prefab->height == 0) {
        prefab->height = BEING_CHECKED;
        for (size_t i = 0; i < prefab->prefab.child_count; i++) {
            wd_declared_prefab *child = (wd_declared_prefab *)prefab->prefab.children[i].prefab;
            if (!check_height(call, child, depth + 1)) {
                return false;
            }
            height = WD_MAX(height, child->height + 1);
        }
        prefab->height = height;
    }
    return true;
}

bool wd_prefabs_install(wd_runtime *runtime, wd_error *error) {
    wd_call call = wd_call_of_game(runtime->ops, NULL, error);
    const wd_game *game = runtime->game;
    for (size_t i = 0; i < game->prefabs.count; i++) {
        wd_declared_prefab *prefab = game->prefabs.items[i];
        wd_values values = {.arena = &runtime->state->scratch};
        bool ok = wd_prefab_values(runtime->ops, &prefab->prefab, &values, error) &&
                  wd_values_check(runtime->ops, &values, error) &&
                  link_children(runtime, &call, prefab);
        wd_values_release(&values);
        prefab->height = 0;
        if (!ok) {
            return wd_fail_at(prefab->source, error);
        }
    }
    for (size_t i = 0; i < game->prefabs.count; i++) {
        if (!check_height(&call, game->prefabs.items[i], 0)) {
            return wd_fail_at(game->prefabs.items[i]->source, error);
        }
    }
    return true;
}
