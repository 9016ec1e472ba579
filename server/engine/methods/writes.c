/* create, add, set, remove, destroy, attach and detach. */
#include "game/machines.h"
#include "game/prefabs.h"
#include "methods/access.h"
#include "methods/target.h"

static bool read_birth(wd_call *call, wd_birth *birth) {
    const msgpack_object *parent = wd_call_option(call, "parent");
    bool is_orphan =
        !parent || (parent->type == MSGPACK_OBJECT_POSITIVE_INTEGER && parent->via.u64 == 0);
    wd_bytes prefab = {0};
    if (!wd_call_text(call, wd_call_option(call, "prefab"), "prefab", &prefab) ||
        !wd_call_text(call, wd_call_option(call, "name"), "name", &birth->name) ||
        !wd_call_text(call, wd_call_option(call, "owner"), "owner", &birth->owner) ||
        (!is_orphan && !wd_call_entity(call, parent, "parent", &birth->parent))) {
        return false;
    }
    if (birth->name.size && !birth->parent) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "name is an entity's name under its parent, so it needs the option parent");
    }
    return !wd_call_option(call, "prefab") ||
           (birth->prefab = wd_prefab_find(call->engine, prefab, call->error));
}

bool wd_method_create(wd_call *call) {
    const msgpack_object *many = wd_call_option(call, "count");
    uint64_t count = 1;
    wd_birth birth = {0};
    if (!wd_call_uint(call, many, "count", &count) ||
        !WD_WITHIN(&call->engine->limits, create_entities, count, WD_TOO_LARGE, "count",
                   call->error) ||
        !read_birth(call, &birth)) {
        return false;
    }
    wd_values values = {0};
    bool ok = wd_birth_read_values(call, &birth, wd_call_arg(call, 0), &values);
    if (many) {
        wd_pack_array(call->out, count);
    }
    for (uint64_t i = 0; ok && i < count; i++) {
        wd_entity entity = wd_birth_give(call, &birth, &values);
        wd_pack_uint(call->out, entity);
        call->made = many ? 0 : entity;
        ok = entity != 0;
    }
    wd_values_release(call, &values);
    return ok;
}

/* A change that was queued has no result yet. */
static bool answer_count(wd_call *call, size_t count, bool is_known) {
    if (is_known) {
        wd_pack_uint(call->out, count);
    } else {
        wd_pack_nil(call->out);
    }
    return true;
}

bool wd_method_add(wd_call *call) {
    wd_target target;
    wd_values values = {0};
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_values_read(call, wd_call_arg(call, 1), &values);
    size_t count = 0;
    for (size_t i = 0; ok && i < target.count; i++) {
        bool changed;
        ok = wd_values_add(call, &values, target.entities[i], &changed);
        count += changed;
    }
    wd_values_release(call, &values);
    wd_target_free(&target);
    return ok && answer_count(call, count, !wd_world_iterating(call->world));
}

static bool check_players_set(wd_call *call, const wd_values *values, const wd_target *target) {
    if (values->has_link) {
        return wd_fail(call->error, WD_FORBIDDEN, "a player may not set @parent");
    }
    for (size_t i = 0; i < values->count; i++) {
        const wd_registration *registration =
            wd_schema_component(call->engine->schema, values->items[i].component);
        if (registration->policy.write != WD_WRITE_OWNER) {
            return wd_fail(call->error, WD_FORBIDDEN, "a player may not set %s",
                           registration->name);
        }
        for (const wd_entity *entity = target->entities; entity < target->entities + target->count;
             entity++) {
            if (!wd_owns(call->viewer, *entity) ||
                !wd_entity_has(call->world, *entity, &registration->id, 1)) {
                return wd_fail(
                    call->error, WD_FORBIDDEN,
                    "a player may set %s only on an entity of theirs that has it, which %" PRIu64
                    " is not",
                    registration->name, *entity);
            }
        }
    }
    return true;
}

bool wd_method_set(wd_call *call) {
    wd_target target;
    wd_values values = {0};
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_values_read(call, wd_call_arg(call, 1), &values) &&
              (!call->viewer || check_players_set(call, &values, &target));
    bool is_queued = false;
    for (size_t i = 0; ok && i < target.count; i++) {
        ok = wd_values_set(call, &values, target.entities[i]);
        is_queued |= !call->session && wd_entity_queued(call->world, target.entities[i]);
    }
    wd_values_release(call, &values);
    wd_target_free(&target);
    return ok && answer_count(call, target.count, !is_queued);
}

/* An `add` behind a queued removal cannot tell that it will take effect, so the wait ends here. */
static void end_wait_if_queued(wd_call *call, wd_entity entity, wd_terms removed) {
    for (size_t i = 0; wd_world_iterating(call->world) && i < removed.count; i++) {
        if (removed.ids[i] == WD_MACHINE && wd_entity_get(call->world, entity, WD_MACHINE)) {
            wd_machines_start(call->engine, entity);
        }
    }
}

bool wd_method_remove(wd_call *call) {
    wd_target target;
    wd_terms components = {0};
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_call_components(call, wd_call_arg(call, 1), "components", &components);
    size_t count = 0;
    for (size_t i = 0; ok && i < target.count; i++) {
        count +=
            wd_filter_matches(call->world, &(wd_filter){.any = components}, target.entities[i]) &&
            components.count;
        end_wait_if_queued(call, target.entities[i], components);
        ok = wd_entity_remove(call->world, target.entities[i], components.ids, components.count,
                              call->error);
    }
    wd_target_free(&target);
    return ok && answer_count(call, count, !wd_world_iterating(call->world));
}

bool wd_method_destroy(wd_call *call) {
    wd_target target;
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target);
    size_t before = wd_world_entity_count(call->world);
    /* It may have died already, with an ancestor. */
    for (size_t i = 0; ok && i < target.count; i++) {
        wd_entity_destroy(call->world, target.entities[i], NULL);
    }
    wd_target_free(&target);
    return ok && answer_count(call, before - wd_world_entity_count(call->world),
                              !wd_world_iterating(call->world));
}

bool wd_method_attach(wd_call *call) {
    wd_entity child, parent;
    wd_bytes name = {0};
    return wd_call_entity(call, wd_call_arg(call, 0), "the child", &child) &&
           wd_call_entity(call, wd_call_arg(call, 1), "the parent", &parent) &&
           wd_call_text(call, wd_call_arg(call, 2), "the name", &name) &&
           wd_family_attach(call->world, child, parent, name, WD_CHILD_OLD, call->error) &&
           wd_call_done(call);
}

bool wd_method_detach(wd_call *call) {
    wd_entity child;
    return wd_call_entity(call, wd_call_arg(call, 0), "the child", &child) &&
           wd_entity_detach(call->world, child, call->error) && wd_call_done(call);
}
