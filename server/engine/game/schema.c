/* define_type, register, unregister and schema. */
#include "game/commands.h"
#include "game/invoke.h"
#include "methods/declaring.h"
#include "methods/preparing.h"

/* A game's type changes with any type that it uses, so those count as the game's too. */
static bool check_not_the_games(wd_runtime *runtime, wd_call *call, size_t first_edit) {
    const wd_schema *schema = call->state->schema;
    const wd_game *game = runtime->game;
    for (size_t i = first_edit; i < schema->edits.count; i++) {
        const wd_edit *edit = &schema->edits.items[i];
        const char *name = edit->before        ? edit->before->name
                           : edit->type_before ? edit->type_before->name
                                               : NULL;
        if (name && wd_string_map_find(edit->before ? &game->component_names : &game->type_names,
                                       wd_bytes_of(name))) {
            return wd_fail(call->error, WD_CONFLICT,
                           "%s is declared by the game: change it there, and reload", name);
        }
    }
    return true;
}

static bool finish_edit(wd_runtime *runtime, wd_call *call, size_t first_edit, bool ok) {
    /* Whether the change would lose data is beside the point if it is not the caller's to make. */
    wd_bytes name;
    if (!ok && call->error->code == WD_SCHEMA_CONFLICT &&
        wd_object_text(wd_call_arg(call, 0), &name) &&
        (wd_string_map_find(&runtime->game->component_names, name) ||
         wd_string_map_find(&runtime->game->type_names, name))) {
        wd_fail(call->error, WD_CONFLICT,
                "%.*s is declared by the game: change it there, and reload", WD_SHOW(name));
    }
    return wd_edit_end(call->world, ok && check_not_the_games(runtime, call, first_edit),
                       call->error);
}

bool wd_method_define_type(wd_runtime *runtime, wd_call *call) {
    size_t first_edit = call->state->schema->edits.count;
    return wd_edit_begin(call->world, call->error) &&
           finish_edit(runtime, call, first_edit, wd_declare_type(call)) && wd_call_done(call);
}

bool wd_method_register(wd_runtime *runtime, wd_call *call) {
    size_t first_edit = call->state->schema->edits.count;
    if (!wd_edit_begin(call->world, call->error)) {
        return false;
    }
    wd_component id = wd_declare_component(call, 0);
    wd_pack_uint(call->out, id);
    return finish_edit(runtime, call, first_edit, id != 0);
}

bool wd_method_unregister(wd_runtime *runtime, wd_call *call) {
    size_t first_edit = call->state->schema->edits.count;
    const wd_registration *registration =
        wd_decode_component(call->state->schema, wd_call_arg(call, 0), call->error);
    return registration && wd_component_unregister(call->world, registration->id, call->error) &&
           check_not_the_games(runtime, call, first_edit) && wd_call_done(call);
}

/* Adds the type, and those that its fields use. */
static void note_type(const wd_type *type, wd_string_map *used) {
    type = wd_type_innermost(type);
    if (type->kind == WD_STRUCT &&
        !wd_string_map_put(used, wd_bytes_of(type->name), (void *)type)) {
        for (uint32_t i = 0; i < type->field_count; i++) {
            note_type(type->fields[i].type, used);
        }
    }
}

static void pack_components(wd_call *call, wd_buffer *out, wd_string_map *used_types) {
    const wd_schema *schema = call->state->schema;
    size_t head = wd_pack_open(wd_pack_key(out, "components")), count = 0;
    for (size_t id = 1; id < schema->by_id.count; id++) {
        if (!schema->by_id.items[id] || wd_is_closed(call->viewer, schema->by_id.items[id])) {
            continue;
        }
        wd_registration shown = *schema->by_id.items[id];
        shown.policy.read = wd_read_rule_of(call->state, &shown);
        if (shown.policy.offset &&
            wd_is_closed(call->viewer, wd_schema_component(schema, shown.policy.offset))) {
            shown.policy.offset = 0;
        }
        wd_pack_registration(out, schema, &shown, NULL);
        note_type(shown.type, used_types);
        count++;
    }
    wd_pack_close_array(out, head, count);
}

static void pack_commands(wd_runtime *runtime, wd_call *call, wd_buffer *out,
                          wd_string_map *used_types) {
    const wd_game *game = runtime->game;
    size_t head = wd_pack_open(wd_pack_key(out, "commands")), count = 0;
    for (size_t i = 0; i < game->commands.count; i++) {
        const wd_command *command = game->commands.items[i];
        if (wd_command_is_listed(command, call->viewer)) {
            wd_encode_fields(wd_pack_key(out, command->def.name), command->args);
            for (uint32_t k = 0; k < command->args->field_count; k++) {
                note_type(command->args->fields[k].type, used_types);
            }
            count++;
        }
    }
    wd_pack_close_map(out, head, count);
}

static void pack_types(wd_call *call, const wd_string_map *used) {
    size_t total, head = wd_pack_open(wd_pack_key(call->out, "types")), count = 0;
    const wd_type **types = wd_schema_sorted_types(call->state->schema, &total);
    for (size_t i = 0; i < total; i++) {
        if (!call->viewer || wd_string_map_find(used, wd_bytes_of(types[i]->name))) {
            wd_encode_fields(wd_pack_key(call->out, types[i]->name), types[i]);
            count++;
        }
    }
    wd_pack_close_map(call->out, head, count);
    free(types);
}

/* A player gets the components and commands that they may use, and the types of those. */
bool wd_method_schema(wd_runtime *runtime, wd_call *call) {
    wd_string_map used_types = {0};
    wd_buffer rest = {0};
    pack_components(call, &rest, &used_types);
    pack_commands(runtime, call, &rest, &used_types);
    wd_pack_map(call->out, 4);
    pack_types(call, &used_types);
    wd_buffer_append(call->out, rest.data, rest.size);
    wd_commands_pack_options(runtime->game, call->viewer,
                             wd_pack_key(call->out, "command_options"));
    wd_buffer_free(&rest);
    wd_string_map_free(&used_types);
    return true;
}
