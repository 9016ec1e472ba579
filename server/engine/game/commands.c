#include "game/commands.h"

#include "base/text.h"
#include "methods/declaring.h"

static bool put_defaults(wd_runtime *runtime, const wd_command *command, void *args,
                         wd_error *error) {
    return wd_decode_value(&runtime->state->script_decoder, command->args, command->defaults,
                           "defaults", args, NULL, error);
}

static bool check_defaults(wd_runtime *runtime, const wd_command *command, wd_error *error) {
    void *args = wd_alloc_zeroed(1, command->args->size + 1);
    bool ok = put_defaults(runtime, command, args, error);
    wd_value_release(command->args, args, 1);
    free(args);
    return ok;
}

bool wd_commands_install(wd_runtime *runtime, wd_error *error) {
    wd_call call = wd_call_of_game(runtime->ops, NULL, error);
    for (size_t i = 0; i < runtime->game->commands.count; i++) {
        wd_command *command = runtime->game->commands.items[i];
        wd_type_def def = command->def.args_type ? *command->def.args_type : (wd_type_def){0};
        def.name = command->def.name;
        /* In the schema's arena: a list among the arguments may be stored, and outlive the game. */
        if ((!command->def.args_type &&
             !wd_call_fields(&call, wd_object_is_nil(command->fields) ? NULL : command->fields,
                             &def)) ||
            !(command->args = wd_schema_build(runtime->state->schema,
                                              &runtime->state->schema->arena, &def, error)) ||
            !check_defaults(runtime, command, error)) {
            return wd_fail_at(command->def.source, error);
        }
    }
    return true;
}

/* To a player, an entity that they cannot see is no more there than a dead one. */
static bool check_entities(wd_call *call, const wd_type *type, const uint8_t *value) {
    if (type->kind == WD_ENTITY) {
        wd_entity entity = *(const wd_entity *)value;
        return !entity ||
               (wd_entity_alive(call->world, entity) && wd_can_see(call->viewer, entity)) ||
               wd_entity_missing(entity, call->error);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!check_entities(call, type->fields[i].type, value + type->fields[i].offset)) {
            return false;
        }
    }
    wd_bytes elements =
        type->kind == WD_LIST ? wd_blob_bytes(wd_value_blob(value)) : (wd_bytes){value, type->size};
    for (size_t at = 0; type->element && at < elements.size; at += type->element->size) {
        if (!check_entities(call, type->element, (const uint8_t *)elements.data + at)) {
            return false;
        }
    }
    return true;
}

static bool admit(wd_runtime *runtime, wd_call *call, const wd_caller *caller,
                  const wd_command *command) {
    if (!caller) {
        return (command->def.callers & WD_BY_WORLD) ||
               wd_fail(call->error, WD_FORBIDDEN,
                       "another world may not call %s: add \"world\" to its roles",
                       command->def.name);
    }
    wd_role role = caller->role;
    unsigned needed = role == WD_PLAYER ? WD_BY_PLAYER : WD_BY_SERVICE;
    if (role != WD_ADMIN && !(command->def.callers & needed)) {
        return wd_fail(call->error, WD_FORBIDDEN, "a %s may not call %s", wd_role_name(role),
                       command->def.name);
    }
    return !call->viewer || command->def.rate_hz <= 0 ||
           wd_player_spend_call(runtime, caller->player, &command->def, call->error);
}

static bool run(wd_runtime *runtime, wd_call *call, const wd_caller *caller,
                const wd_command *command, const void *args) {
    wd_moment outer = runtime->state->moment;
    if (caller && caller->identity.size) {
        runtime->state->moment.caller = caller->identity;
    }
    runtime->state->moment.has_seq =
        wd_object_uint(wd_call_option(call, "seq"), &runtime->state->moment.seq);
    uint64_t start_ns = wd_state_stopwatch_ns(runtime->state), work_ns = runtime->state->work_ns;
    size_t start = call->out->size;
    wd_reading reading;
    if (command->def.read_only) {
        wd_state_begin_reading(runtime->state, &reading);
    }
    bool ok = command->def.run(command->def.context, command->args, args, call->out, call->error);
    if (command->def.read_only) {
        ok = wd_state_end_reading(runtime->state, &reading, ok, call->error);
    }
    runtime->state->work_ns = work_ns + wd_state_stopwatch_ns(runtime->state) - start_ns;
    runtime->state->moment = outer;
    if (!ok) {
        wd_runtime_report(runtime, "the command", command->def.name, call->error);
    }
    return ok && (call->out->size > start || wd_call_done(call));
}

/* A command with no fields has a tag's type, but its arguments are no tag. */
static bool read_args(wd_runtime *runtime, wd_call *call, const wd_command *command, void *args) {
    const msgpack_object *given = wd_call_arg(call, 1);
    if (given && wd_type_is_tag(command->args) && given->type != MSGPACK_OBJECT_MAP) {
        return (given->type == MSGPACK_OBJECT_ARRAY && given->via.array.size == 0) ||
               wd_fail(call->error, WD_BAD_VALUE, "%s takes no arguments, but was given %s",
                       command->def.name, wd_object_kind(given));
    }
    return put_defaults(runtime, command, args, call->error) &&
           wd_decode_value(&call->decoder, command->args, given, command->def.name, args, NULL,
                           call->error) &&
           wd_decode_check_complete(command->args, given, command->defaults, command->def.name,
                                    call->error);
}

static bool fail_unknown(wd_runtime *runtime, wd_call *call, wd_bytes name) {
    const wd_game *game = runtime->game;
    wd_hint hint = {.wrong = name};
    for (size_t i = 0; i < game->commands.count; i++) {
        if (wd_command_is_listed(game->commands.items[i], call->viewer)) {
            wd_hint_offer(&hint, game->commands.items[i]->def.name);
        }
    }
    return wd_fail_named(call->error, WD_NOT_FOUND, "command", name, "there is no command '%.*s'%s",
                         WD_SHOW(name), wd_hint_words(&hint));
}

bool wd_command_call(wd_runtime *runtime, wd_call *call, const wd_caller *caller) {
    wd_bytes name;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the command", &name)) {
        return false;
    }
    const wd_command *command = wd_string_map_find(&runtime->game->command_names, name);
    if (!command) {
        return fail_unknown(runtime, call, name);
    }
    const wd_type *type = command->args;
    void *args = wd_arena_alloc(&call->state->scratch, type->size + 1);

    bool ok = admit(runtime, call, caller, command) && read_args(runtime, call, command, args) &&
              (!call->viewer || check_entities(call, type, args)) &&
              run(runtime, call, caller, command, args);
    wd_value_release(type, args, 1);
    return ok;
}

void wd_commands_pack_options(const wd_game *game, const wd_viewer *viewer, wd_buffer *out) {
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < game->commands.count; i++) {
        const wd_command *command = game->commands.items[i];
        bool has_defaults = !wd_object_is_nil(command->defaults);
        if ((has_defaults || command->def.read_only) && wd_command_is_listed(command, viewer)) {
            wd_pack_map(wd_pack_key(out, command->def.name), 2);
            wd_pack_bool(wd_pack_key(out, "read_only"), command->def.read_only);
            wd_pack_key(out, "defaults");
            has_defaults ? wd_pack_object(out, command->defaults) : wd_pack_map(out, 0);
            count++;
        }
    }
    wd_pack_close_map(out, head, count);
}

bool wd_command_is_read_only(const wd_game *game, wd_bytes name) {
    const wd_command *command = wd_string_map_find(&game->command_names, name);
    return command && command->def.read_only;
}
