/* define_type, register, unregister and schema. */
#include "game/declarations.h"
#include "methods/declaring.h"

/* A game's type changes with any type that it uses, so those count as the game's too. */
static bool check_not_the_games(wd_call *call, size_t first_edit) {
    const wd_schema *schema = call->engine->schema;
    const wd_game *game = call->engine->game;
    for (size_t i = first_edit; i < schema->edits.count; i++) {
        const wd_edit *edit = &schema->edits.items[i];
        const char *name = edit->before        ? edit->before->name
                           : edit->type_before ? edit->type_before->name
                                               : NULL;
        if (name && wd_names_find(edit->before ? &game->component_names : &game->type_names,
                                  wd_bytes_of(name))) {
            return wd_fail(call->error, WD_CONFLICT,
                           "%s is declared by the game: change it there, and reload", name);
        }
    }
    return true;
}

static bool finish_edit(wd_call *call, size_t first_edit, bool ok) {
    /* Whether the change would lose data is beside the point if it is not the caller's to make. */
    wd_bytes name;
    if (!ok && call->error->code == WD_SCHEMA_CONFLICT &&
        wd_object_text(wd_call_arg(call, 0), &name) &&
        (wd_names_find(&call->engine->game->component_names, name) ||
         wd_names_find(&call->engine->game->type_names, name))) {
        wd_fail(call->error, WD_CONFLICT,
                "%.*s is declared by the game: change it there, and reload", WD_SHOW(name));
    }
    return wd_edit_end(call->world, ok && check_not_the_games(call, first_edit), call->error);
}

bool wd_method_define_type(wd_call *call) {
    size_t first_edit = call->engine->schema->edits.count;
    return wd_edit_begin(call->world, call->error) &&
           finish_edit(call, first_edit, wd_declare_type(call)) && wd_call_done(call);
}

bool wd_method_register(wd_call *call) {
    size_t first_edit = call->engine->schema->edits.count;
    if (!wd_edit_begin(call->world, call->error)) {
        return false;
    }
    wd_component id = wd_declare_component(call, 0);
    wd_pack_uint(call->out, id);
    return finish_edit(call, first_edit, id != 0);
}

bool wd_method_unregister(wd_call *call) {
    size_t first_edit = call->engine->schema->edits.count;
    const wd_registration *registration =
        wd_decode_component(call->engine->schema, wd_call_arg(call, 0), call->error);
    return registration && wd_component_unregister(call->world, registration->id, call->error) &&
           check_not_the_games(call, first_edit) && wd_call_done(call);
}

bool wd_method_schema(wd_call *call) {
    const wd_schema *schema = call->engine->schema;
    const wd_game *game = call->engine->game;
    wd_buffer *out = call->out;
    size_t count;
    const wd_type **types = wd_schema_sorted_types(schema, &count);
    wd_pack_map(out, 3);
    wd_pack_map(wd_key(out, "types"), count);
    for (size_t i = 0; i < count; i++) {
        wd_encode_fields(wd_key(out, types[i]->name), types[i]);
    }
    free(types);
    wd_pack_array(wd_key(out, "components"), schema->components.count);
    for (size_t id = 1; id < schema->by_id.count; id++) {
        if (schema->by_id.items[id]) {
            wd_pack_registration(out, schema, schema->by_id.items[id], NULL);
        }
    }
    wd_pack_map(wd_key(out, "commands"), game->commands.count);
    for (size_t i = 0; i < game->commands.count; i++) {
        wd_encode_fields(wd_key(out, game->commands.items[i]->def.name),
                         game->commands.items[i]->args);
    }
    return true;
}
