/* create, add, set, remove, destroy, attach and detach. */
#include "methods/target.h"

#include "methods/values.h"

bool wd_creation_read(wd_call *call, wd_creation *creation, wd_values *values) {
    const msgpack_object *parent = wd_call_option(call, "parent"),
                         *prefab = wd_call_option(call, "prefab");
    bool is_orphan =
        !parent || (parent->type == MSGPACK_OBJECT_POSITIVE_INTEGER && parent->via.u64 == 0);
    wd_bytes prefab_name = {0};
    return wd_call_text(call, prefab, "prefab", &prefab_name) &&
           wd_call_text(call, wd_call_option(call, "name"), "name", &creation->name) &&
           wd_call_text(call, wd_call_option(call, "owner"), "owner", &creation->owner) &&
           (is_orphan || wd_call_entity(call, parent, "parent", &creation->parent)) &&
           (!prefab || ((creation->prefab = wd_prefab_find(call->ops, prefab_name, call->error)) &&
                        wd_prefab_values(call->ops, creation->prefab, values, call->error))) &&
           wd_values_read(call, wd_call_arg(call, 0), values);
}

bool wd_method_create(wd_call *call) {
    const msgpack_object *many = wd_call_option(call, "count");
    uint64_t count = 1;
    wd_creation creation = {0};
    if (!wd_call_uint(call, many, "count", &count) ||
        !WD_WITHIN(&call->state->limits, create_entities, count, WD_TOO_LARGE, "count",
                   call->error)) {
        return false;
    }
    wd_values values = {.arena = &call->state->scratch};
    wd_entity *made = WD_ARENA_NEW(&call->state->scratch, wd_entity, count);
    bool ok = wd_creation_read(call, &creation, &values) &&
              wd_op_create(call->ops, &creation, &values, count, made, call->error);
    wd_values_release(&values);
    if (many) {
        wd_pack_array(call->out, count);
    } else {
        call->made = *made;
    }
    for (uint64_t i = 0; ok && i < count; i++) {
        wd_pack_uint(call->out, made[i]);
    }
    return ok;
}

static bool answer_count(wd_call *call, size_t count) {
    wd_pack_uint(call->out, count);
    return true;
}

bool wd_method_add(wd_call *call) {
    wd_target target;
    wd_values values = {.arena = &call->state->scratch};
    size_t changed = 0;
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_values_read(call, wd_call_arg(call, 1), &values) &&
              wd_op_add(call->ops, target.entities, &values, &changed, call->error);
    wd_values_release(&values);
    wd_target_free(&target);
    return ok && answer_count(call, changed);
}

bool wd_method_set(wd_call *call) {
    wd_target target;
    wd_values values = {.arena = &call->state->scratch};
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_values_read(call, wd_call_arg(call, 1), &values) &&
              wd_op_set(call->ops, call->viewer, target.entities, &values, call->error);
    wd_values_release(&values);
    wd_target_free(&target);
    return ok && answer_count(call, target.entities.count);
}

bool wd_method_remove(wd_call *call) {
    wd_target target;
    wd_terms components = {0};
    size_t changed = 0;
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_call_components(call, wd_call_arg(call, 1), "components", &components) &&
              wd_op_remove(call->ops, target.entities, components, &changed, call->error);
    wd_target_free(&target);
    return ok && answer_count(call, changed);
}

bool wd_method_destroy(wd_call *call) {
    wd_target target;
    size_t died = 0;
    bool ok = wd_target_read(call, wd_call_arg(call, 0), &target) &&
              wd_op_destroy(call->ops, target.entities, &died, call->error);
    wd_target_free(&target);
    return ok && answer_count(call, died);
}

bool wd_method_attach(wd_call *call) {
    wd_entity child, parent;
    wd_bytes name = {0};
    return wd_call_entity(call, wd_call_arg(call, 0), "the child", &child) &&
           wd_call_entity(call, wd_call_arg(call, 1), "the parent", &parent) &&
           wd_call_text(call, wd_call_arg(call, 2), "the name", &name) &&
           wd_op_attach(call->ops, child, parent, name, call->error) && wd_call_done(call);
}

bool wd_method_detach(wd_call *call) {
    wd_entity child;
    return wd_call_entity(call, wd_call_arg(call, 0), "the child", &child) &&
           wd_op_detach(call->ops, child, call->error) && wd_call_done(call);
}
