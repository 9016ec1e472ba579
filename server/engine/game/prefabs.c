#include "game/prefabs.h"

#define BEING_CHECKED SIZE_MAX

const wd_prefab *wd_prefab_find(const wd_engine *engine, wd_bytes name, wd_error *error) {
    const wd_prefab *prefab = wd_names_find(&engine->game->prefab_names, name);
    if (!prefab) {
        wd_fail_unknown(error, "prefab", name, &engine->game->prefab_names);
    }
    return prefab;
}

bool wd_birth_read_values(wd_call *call, const wd_birth *birth, const msgpack_object *given,
                          wd_values *values) {
    if (birth->prefab) {
        wd_call as_game = wd_call_from(call->engine, NULL, NULL, call->error);
        values->only_read = true; /* a machine is completed once, with what was given over it */
        bool ok = wd_values_read(&as_game, birth->prefab->components, values);
        values->only_read = false;
        if (!ok) {
            return false;
        }
    }
    if (!wd_values_read(call, given, values)) {
        return false;
    }
    if (birth->owner.size) {
        wd_values_put_owner(call, values, birth->owner);
    }
    return true;
}

static wd_bytes owner_in(const wd_values *values) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component == WD_OWNER) {
            return wd_blob_bytes(wd_value_blob(values->items[i].data));
        }
    }
    return (wd_bytes){0};
}

wd_entity wd_birth_give(wd_call *call, const wd_birth *birth, const wd_values *values) {
    wd_entity entity = wd_values_create(call, values);
    call->engine->work_ns += WD_TOUCHED_ROW_NS;
    wd_child_kind kind = birth->is_spare ? WD_CHILD_SPARE : WD_CHILD_NEWBORN;
    if (!entity || (birth->parent && !wd_family_attach(call->world, entity, birth->parent,
                                                       birth->name, kind, call->error))) {
        return 0;
    }
    for (size_t i = 0; birth->prefab && i < birth->prefab->child_count; i++) {
        const wd_prefab_child *child = &birth->prefab->children[i];
        if (!wd_birth_from_prefab(
                call, &(wd_birth){child->prefab, entity, child->name, owner_in(values), false})) {
            return 0;
        }
    }
    return entity;
}

bool wd_birth_from_prefab(wd_call *call, const wd_birth *birth) {
    wd_arena_mark start = wd_arena_now(&call->engine->scratch);
    wd_values values = {0};
    bool ok =
        wd_birth_read_values(call, birth, NULL, &values) && wd_birth_give(call, birth, &values);
    wd_values_release(call, &values);
    wd_arena_rewind(&call->engine->scratch, start);
    return ok;
}

static int compare_children(const void *a, const void *b) {
    return wd_bytes_compare(((const wd_prefab_child *)a)->name, ((const wd_prefab_child *)b)->name);
}

/* They are a map from name to prefab or, without names, a list of prefabs. */
static bool link_children(wd_call *call, wd_prefab *prefab) {
    const msgpack_object *given = prefab->named_children;
    bool is_map = wd_object_is(given, MSGPACK_OBJECT_MAP);
    if (given && !is_map && given->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "children must map each child's name to its prefab");
    }
    prefab->child_count = !given ? 0 : is_map ? given->via.map.size : given->via.array.size;
    prefab->children =
        WD_ARENA_NEW(&call->engine->game->arena, wd_prefab_child, prefab->child_count);
    for (size_t i = 0; i < prefab->child_count; i++) {
        wd_prefab_child *child = &prefab->children[i];
        wd_bytes name;
        if ((is_map &&
             !wd_call_name(call, &given->via.map.ptr[i].key, "a child's name", &child->name)) ||
            !wd_call_name(call, is_map ? &given->via.map.ptr[i].val : &given->via.array.ptr[i],
                          "a child's prefab", &name) ||
            !(child->prefab = (wd_prefab *)wd_prefab_find(call->engine, name, call->error))) {
            return false;
        }
    }
    wd_sort(prefab->children, is_map ? prefab->child_count : 0, sizeof *prefab->children,
            compare_children);
    return true;
}

static bool check_height(wd_call *call, wd_prefab *prefab, size_t depth) {
    if (prefab->height == BEING_CHECKED) {
        return wd_fail(call->error, WD_CONFLICT, "the prefab %s is among its own descendants",
                       prefab->name);
    }
    size_t height = WD_MAX(prefab->height, 1);
    if (!WD_WITHIN(&call->engine->limits, prefab_depth, depth + height, WD_TOO_LARGE,
                   "the depth of a prefab", call->error)) {
        return false;
    }
    if (prefab->height == 0) {
        prefab->height = BEING_CHECKED;
        for (size_t i = 0; i < prefab->child_count; i++) {
            if (!check_height(call, prefab->children[i].prefab, depth + 1)) {
                return false;
            }
            height = WD_MAX(height, prefab->children[i].prefab->height + 1);
        }
        prefab->height = height;
    }
    return true;
}

bool wd_prefabs_install(wd_engine *engine, wd_error *error) {
    wd_call call = wd_call_from(engine, NULL, NULL, error);
    const wd_game *game = engine->game;
    for (size_t i = 0; i < game->prefabs.count; i++) {
        wd_prefab *prefab = game->prefabs.items[i];
        wd_values values = {0};
        bool ok =
            wd_values_read(&call, prefab->components, &values) && link_children(&call, prefab);
        wd_values_release(&call, &values);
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
