/* What a module's callback does to the world: each checks its arguments, and runs an operation. */
#include <math.h>

#include "native/module_state.h"
#include "schema/value.h"

static bool check_optional_entity(const wd_ops *ops, wd_entity entity, wd_error *error) {
    return !entity || wd_op_check_entity(ops, NULL, entity, error);
}

static bool read_creation(wd_ops *ops, const wd_create_def *def, wd_creation *creation,
                          wd_values *values, wd_error *error) {
    creation->parent = def->parent;
    if (def->prefab) {
        creation->prefab = wd_prefab_find(ops, wd_bytes_of(def->prefab), error);
        if (!creation->prefab || !wd_prefab_values(ops, creation->prefab, values, error)) {
            return false;
        }
    }
    return wd_native_optional_name(ops, def->owner, "owner", &creation->owner, error) &&
           wd_native_optional_name(ops, def->name, "name", &creation->name, error) &&
           check_optional_entity(ops, def->parent, error);
}

static bool put_value(const wd_ops *ops, wd_value given, wd_values *values, wd_error *error) {
    if (given.component == WD_PARENT) {
        return wd_fail(error, WD_BAD_REQUEST, "give the parent in the wd_create_def");
    }
    const wd_registration *component = wd_schema_by_id(ops->state->schema, given.component, error);
    if (!component) {
        return false;
    }
    size_t at = wd_values_place(values, component);
    if (given.data) {
        void *value = (void *)values->items[at].data;
        wd_value_retain(component->type, given.data, 1);
        wd_value_release(component->type, value, 1);
        wd_value_move(value, given.data, component->type->size);
    }
    return true;
}

wd_entity wd_module_create(wd_module_call *call, const wd_create_def *def, const wd_value *values,
                           size_t count, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    if (!ops) {
        return 0;
    }
    wd_arena_mark start = wd_arena_now(&ops->state->scratch);
    wd_values all = {.arena = &ops->state->scratch};
    wd_creation creation = {0};
    bool ok = !def || read_creation(ops, def, &creation, &all, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = put_value(ops, values[i], &all, error);
    }
    wd_entity entity = 0;
    ok = ok && wd_op_create(ops, &creation, &all, 1, &entity, error);
    wd_values_release(&all);
    wd_arena_rewind(&ops->state->scratch, start);
    return ok ? entity : 0;
}

/* Messages, events and mail */

static bool read_timing(const wd_ops *ops, const wd_send_def *def, wd_sending *sending,
                        wd_error *error) {
    sending->by_clock = def->at_unix_seconds != 0;
    sending->seconds = sending->by_clock ? def->at_unix_seconds : def->seconds;
    if (sending->by_clock && def->seconds != 0) {
        return wd_fail(error, WD_BAD_REQUEST, "give either seconds or at_unix_seconds, not both");
    }
    if (sending->seconds < 0 || !isfinite(sending->seconds)) {
        return wd_fail(error, WD_BAD_REQUEST, "seconds must be finite and not negative, not %g",
                       sending->seconds);
    }
    return wd_native_optional_name(ops, def->timer, "timer", &sending->timer, error);
}

bool wd_module_send(wd_module_call *call, wd_entity entity, const char *message, wd_payload payload,
                    const wd_send_def *def, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_sending sending = {.entity = entity};
    wd_buffer packed = {0};
    bool ok = ops && wd_op_check_entity(ops, NULL, entity, error) &&
              wd_native_name(ops, message, "the message", &sending.name, error) &&
              (!def || read_timing(ops, def, &sending, error)) &&
              wd_native_pack(ops, payload, &packed, error);
    sending.payload = wd_buffer_bytes(&packed);
    ok = ok && wd_op_send(ops, &sending, error);
    wd_buffer_free(&packed);
    return ok;
}

bool wd_module_cancel(wd_module_call *call, wd_entity entity, const char *timer, bool *was_pending,
                      wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_bytes name;
    return ops && wd_op_check_entity(ops, NULL, entity, error) &&
           wd_native_name(ops, timer, "the timer", &name, error) &&
           wd_op_cancel(ops, entity, name, was_pending ? was_pending : &(bool){false}, error);
}

static bool read_audience(const wd_ops *ops, const wd_emit_def *def, wd_audience *audience,
                          wd_error *error) {
    audience->entity = def->entity;
    return wd_native_optional_name(ops, def->to, "to", &audience->identity, error) &&
           wd_native_optional_name(ops, def->group, "group", &audience->group, error) &&
           check_optional_entity(ops, def->entity, error);
}

bool wd_module_emit(wd_module_call *call, const char *event, wd_payload payload,
                    const wd_emit_def *def, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_audience audience = {0};
    wd_bytes name;
    wd_buffer packed = {0};
    bool ok = ops && wd_native_name(ops, event, "the event", &name, error) &&
              (!def || read_audience(ops, def, &audience, error)) &&
              wd_native_pack(ops, payload, &packed, error) &&
              wd_op_emit(ops, name, wd_buffer_bytes(&packed), def ? &audience : NULL, error);
    wd_buffer_free(&packed);
    return ok;
}

bool wd_module_post(wd_module_call *call, const char *world, const char *command, wd_payload args,
                    wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_bytes to, name;
    wd_buffer packed = {0};
    bool ok = ops && wd_native_name(ops, world, "the world", &to, error) &&
              wd_native_name(ops, command, "the command", &name, error) &&
              wd_native_pack(ops, args, &packed, error) &&
              wd_op_post(ops, to, name, wd_buffer_bytes(&packed), error);
    wd_buffer_free(&packed);
    return ok;
}

/* Players */

bool wd_module_set_sight(wd_module_call *call, const char *identity, const wd_search *searches,
                         size_t count, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_bytes player;
    if (!ops || !wd_native_name(ops, identity, "the identity", &player, error) ||
        !WD_WITHIN(&ops->state->limits, query_terms, count, WD_TOO_LARGE,
                   "the number of queries in a sight", error)) {
        return false;
    }
    wd_arena arena = {0};
    wd_bytes *queries = WD_ARENA_NEW(&arena, wd_bytes, count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        wd_buffer packed = {0};
        ok = wd_native_pack_search(ops, &searches[i], &packed, error);
        queries[i] = wd_arena_copy_bytes(&arena, wd_buffer_bytes(&packed));
        wd_buffer_free(&packed);
    }
    ok = ok && wd_op_set_sight(ops, player, queries, count, error);
    wd_arena_free(&arena);
    return ok;
}

bool wd_module_set_groups(wd_module_call *call, const char *identity, const char *const *groups,
                          wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    size_t count = wd_native_count_names(groups);
    wd_arena arena = {0};
    wd_bytes player, *names = WD_ARENA_NEW(&arena, wd_bytes, count);
    bool ok = ops && wd_native_name(ops, identity, "the identity", &player, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = wd_native_name(ops, groups[i], "a group", &names[i], error);
    }
    ok = ok && wd_op_set_groups(ops, player, names, count, error);
    wd_arena_free(&arena);
    return ok;
}

bool wd_module_forget_player(wd_module_call *call, const char *identity, wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_bytes player;
    return ops && wd_native_name(ops, identity, "the identity", &player, error) &&
           wd_op_forget_player(ops, player, error);
}

bool wd_module_kick(wd_module_call *call, const char *identity, const char *reason,
                    wd_error *error) {
    wd_ops *ops = wd_native_ops(call, __func__, error);
    wd_bytes player, why = wd_bytes_of("kicked");
    return ops && wd_native_name(ops, identity, "the identity", &player, error) &&
           wd_native_optional_name(ops, reason, "the reason", &why, error) &&
           wd_op_kick(ops, player, why, &(size_t){0}, error);
}
