#include "game/commands.h"

#include "base/text.h"
#include "methods/declaring.h"
#include "methods/preparing.h"
#include "requests/call.h"
#include "requests/retry.h"
#include "requests/session.h"

static bool put_defaults(wd_engine *engine, const wd_command *command, void *args,
                         wd_error *error) {
    return wd_decode_value(&engine->state.script_decoder, command->args, command->defaults,
                           "defaults", args, NULL, error);
}

static bool check_defaults(wd_engine *engine, const wd_command *command, wd_error *error) {
    void *args = wd_alloc_zeroed(1, command->args->size + 1);
    bool ok = put_defaults(engine, command, args, error);
    wd_value_release(command->args, args, 1);
    free(args);
    return ok;
}

bool wd_commands_install(wd_engine *engine, wd_error *error) {
    wd_call call = wd_call_from(engine, NULL, NULL, error);
    for (size_t i = 0; i < engine->game->commands.count; i++) {
        wd_command *command = engine->game->commands.items[i];
        wd_type_def def = command->def.args_type ? *command->def.args_type : (wd_type_def){0};
        def.name = command->def.name;
        /* In the schema's arena: a list among the arguments may be stored, and outlive the game. */
        if ((!command->def.args_type &&
             !wd_call_fields(&call, wd_object_is_nil(command->fields) ? NULL : command->fields,
                             &def)) ||
            !(command->args = wd_schema_build(engine->state.schema, &engine->state.schema->arena,
                                              &def, error)) ||
            !check_defaults(engine, command, error)) {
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

static bool admit(wd_call *call, const wd_command *command) {
    if (!call->session) {
        return (command->def.callers & WD_BY_WORLD) ||
               wd_fail(call->error, WD_FORBIDDEN,
                       "another world may not call %s: add \"world\" to its roles",
                       command->def.name);
    }
    wd_role role = call->session->role;
    unsigned needed = role == WD_PLAYER ? WD_BY_PLAYER : WD_BY_SERVICE;
    if (role != WD_ADMIN && !(command->def.callers & needed)) {
        return wd_fail(call->error, WD_FORBIDDEN, "a %s may not call %s", wd_role_name(role),
                       command->def.name);
    }
    return !call->viewer || command->def.rate_hz <= 0 ||
           wd_player_spend_call(call->engine, wd_session_player(call->session), &command->def,
                                call->error);
}

static bool run(wd_call *call, const wd_command *command, const void *args) {
    wd_engine *engine = call->engine;
    wd_moment outer = engine->state.moment;
    if (call->session && call->session->identity.size) {
        engine->state.moment.caller = wd_buffer_bytes(&call->session->identity);
    }
    engine->state.moment.has_seq =
        wd_object_uint(wd_call_option(call, "seq"), &engine->state.moment.seq);
    uint64_t start_ns = wd_state_stopwatch_ns(&engine->state), work_ns = engine->state.work_ns;
    size_t start = call->out->size;
    wd_reading reading;
    if (command->def.read_only) {
        wd_state_begin_reading(&engine->state, &reading);
    }
    bool ok = command->def.run(command->def.context, command->args, args, call->out, call->error);
    if (command->def.read_only) {
        ok = wd_state_end_reading(&engine->state, &reading, ok, call->error);
    }
    engine->state.work_ns = work_ns + wd_state_stopwatch_ns(&engine->state) - start_ns;
    engine->state.moment = outer;
    if (!ok) {
        wd_engine_report(engine, "the command", command->def.name, call->error);
    }
    return ok && (call->out->size > start || wd_call_done(call));
}

/* A command with no fields has a tag's type, but its arguments are no tag. */
static bool read_args(wd_call *call, const wd_command *command, void *args) {
    const msgpack_object *given = wd_call_arg(call, 1);
    if (given && wd_type_is_tag(command->args) && given->type != MSGPACK_OBJECT_MAP) {
        return (given->type == MSGPACK_OBJECT_ARRAY && given->via.array.size == 0) ||
               wd_fail(call->error, WD_BAD_VALUE, "%s takes no arguments, but was given %s",
                       command->def.name, wd_object_kind(given));
    }
    return put_defaults(call->engine, command, args, call->error) &&
           wd_decode_value(&call->decoder, command->args, given, command->def.name, args, NULL,
                           call->error) &&
           wd_decode_check_complete(command->args, given, command->defaults, command->def.name,
                                    call->error);
}

static bool fail_unknown(wd_call *call, wd_bytes name) {
    const wd_game *game = call->engine->game;
    wd_hint hint = {.wrong = name};
    for (size_t i = 0; i < game->commands.count; i++) {
        if (wd_command_is_listed(game->commands.items[i], call->viewer)) {
            wd_hint_offer(&hint, game->commands.items[i]->def.name);
        }
    }
    return wd_fail_named(call->error, WD_NOT_FOUND, "command", name, "there is no command '%.*s'%s",
                         WD_SHOW(name), wd_hint_words(&hint));
}

static bool call_command(wd_call *call) {
    wd_bytes name;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the command", &name)) {
        return false;
    }
    const wd_command *command = wd_names_find(&call->engine->game->command_names, name);
    if (!command) {
        return fail_unknown(call, name);
    }
    const wd_type *type = command->args;
    void *args = wd_arena_alloc(&call->state->scratch, type->size + 1);

    bool ok = admit(call, command) && read_args(call, command, args) &&
              (!call->viewer || check_entities(call, type, args)) && run(call, command, args);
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
    const wd_command *command = wd_names_find(&game->command_names, name);
    return command && command->def.read_only;
}

bool wd_method_call(wd_call *call) {
    const msgpack_object *given = wd_call_option(call, "seq");
    uint64_t seq = 0;
    if (!wd_call_uint(call, given, "seq", &seq)) {
        return false;
    }
    if (given && call->session) {
        call->session->seq = seq;
        call->session->seq_count++;
    }
    /* A read may be repeated, so its retry key is not kept. */
    wd_bytes name;
    bool is_read = wd_object_text(wd_call_arg(call, 0), &name) &&
                   wd_command_is_read_only(call->engine->game, name);
    return is_read ? call_command(call) : wd_retry_run(call, call_command);
}

bool wd_command_run_letter(wd_engine *engine, wd_bytes sender, wd_bytes name, wd_bytes args,
                           wd_error *error) {
    wd_buffer packed = {0}, caller = {0}, unused = {0};
    wd_pack_array(&packed, 2);
    wd_pack_str(&packed, name);
    wd_pack_packed(&packed, args);
    wd_buffer_printf(&caller, "@%.*s", WD_SHOW(sender));
    wd_unpacked unpacked;
    engine->state.moment.caller = wd_buffer_bytes(&caller);
    bool ok = wd_runtime_invoke(engine, &wd_methods[WD_METHOD_call],
                                wd_unpack(&unpacked, wd_buffer_bytes(&packed)), &unused, error);
    engine->state.moment.caller = (wd_bytes){0};
    wd_unpacked_free(&unpacked);
    wd_buffer_free(&packed);
    wd_buffer_free(&caller);
    wd_buffer_free(&unused);
    return ok;
}
