#include "game/declarations.h"

#include "base/text.h"
#include "game/system.h"

enum { USUAL_LEAVE_SECONDS = 30 };

wd_game *wd_game_create(wd_runtime *runtime) {
    wd_game *game = WD_NEW(wd_game);
    game->runtime = runtime;
    game->leave_after_seconds = USUAL_LEAVE_SECONDS;
    WD_CHECK(msgpack_zone_init(&game->zone, 4096));
    return game;
}

void wd_game_use(wd_runtime *runtime, wd_game *game) {
    runtime->game = game;
    runtime->ops->catalog = &game->catalog;
    runtime->state->public_owners = game->public_owners;
}

void wd_game_free(wd_game *game) {
    for (size_t i = game->owned.count; i--;) {
        game->owned.items[i].fn(game->owned.items[i].context);
    }
    for (size_t i = 0; i < game->systems.count; i++) {
        wd_system_release(game->systems.items[i]);
    }
    for (size_t i = 0; i < game->prefabs.count; i++) {
        wd_prefab_release(&game->prefabs.items[i]->prefab);
    }
    wd_catalog_free(&game->catalog);
    wd_parallel_destroy(game->parallel);
    for (size_t kind = 0; kind < WD_HOOK_KINDS; kind++) {
        wd_vector_free(&game->hooks[kind]);
        wd_string_map_free(&game->hook_names[kind]);
    }
    void *arrays[] = {game->owned.items,    game->after_tick.items, game->schema.items,
                      game->prefabs.items,  game->systems.items,    game->commands.items,
                      game->machines.items, game->bindings.items,   game->turns.items};
    for (size_t i = 0; i < WD_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    wd_string_map *maps[] = {&game->type_names, &game->component_names, &game->system_names,
                             &game->command_names, &game->visitor_names};
    for (size_t i = 0; i < WD_COUNT(maps); i++) {
        wd_string_map_free(maps[i]);
    }
    msgpack_zone_destroy(&game->zone);
    wd_arena_free(&game->arena);
    free(game);
}

void wd_game_own(wd_game *game, void *state, void (*release)(void *state)) {
    wd_vector_push(&game->owned, (wd_callback){release, state});
}

void wd_game_after_tick(wd_game *game, void (*fn)(void *context), void *context) {
    wd_vector_push(&game->after_tick, (wd_callback){fn, context});
}

void wd_game_profiler(wd_game *game, wd_profiler_fn *fn, void *context) {
    game->profiler = fn;
    game->profiler_context = context;
}

void wd_game_tidy(wd_game *game) {
    for (size_t i = 0; i < game->after_tick.count; i++) {
        game->after_tick.items[i].fn(game->after_tick.items[i].context);
    }
}

static const char *keep_text(wd_game *game, const char *text) {
    return text ? wd_arena_strdup(&game->arena, text) : NULL;
}

static const char *const *keep_texts(wd_game *game, const char *const *texts, size_t count) {
    const char **kept = WD_ARENA_NEW(&game->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        kept[i] = keep_text(game, texts[i]);
    }
    return kept;
}

static wd_bytes keep_bytes(wd_game *game, wd_bytes bytes) {
    return wd_arena_copy_bytes(&game->arena, bytes);
}

static const msgpack_object *keep_object(wd_game *game, wd_bytes packed) {
    msgpack_object *object = WD_ARENA_NEW(&game->arena, msgpack_object, 1);
    if (!wd_object_unpack(keep_bytes(game, packed), &game->zone, object)) {
        object->type = MSGPACK_OBJECT_NIL;
    }
    return object;
}

static const wd_type_def *keep_type(wd_game *game, const wd_type_def *def) {
    wd_type_def *kept = wd_arena_copy(&game->arena, def, sizeof *def);
    wd_field_def *fields =
        wd_arena_copy(&game->arena, def->fields, def->field_count * sizeof *fields);
    for (wd_field_def *field = fields; field < fields + def->field_count; field++) {
        *field = (wd_field_def){keep_text(game, field->name), keep_text(game, field->type),
                                field->offset_bytes, keep_text(game, field->was)};
    }
    kept->name = keep_text(game, def->name);
    kept->fields = fields;
    kept->drop = keep_texts(game, def->drop, def->drop_count);
    return kept;
}

/* Enters a declaration under its name, which `name` then points to a copy of. */
static bool claim(wd_game *game, wd_string_map *names, const char *what, const char **source,
                  const char **name, void *declaration, wd_error *error) {
    *source = keep_text(game, *source);
    *name = keep_text(game, *name ? *name : "");
    wd_bytes key = wd_bytes_of(*name);
    if (key.size == 0 || key.size > game->runtime->state->limits.name_bytes || **name == '@' ||
        !wd_text_is_utf8(key)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "a %s needs a name of 1 to %" PRIu64
                       " bytes (limit name_bytes) that does not begin with @",
                       what, game->runtime->state->limits.name_bytes);
    }
    if (wd_string_map_find(names, key)) {
        return wd_fail(error, WD_CONFLICT, "the %s %s is declared twice", what, *name);
    }
    wd_string_map_put(names, key, declaration);
    return true;
}

bool wd_game_settings(wd_game *game, wd_bytes settings, wd_error *error) {
    const msgpack_object *map = keep_object(game, settings),
                         *given_rate = wd_object_get(map, "tick_rate");
    wd_call call = wd_call_of_game(game->runtime->ops, NULL, error);
    uint64_t rate = game->tick_rate_hz, highest = game->runtime->state->limits.tick_rate_hz;
    if (!wd_object_check_keys(map, "tick_rate leave_after_seconds public_owners", "the settings",
                              error) ||
        !wd_call_bool(&call, wd_object_get(map, "public_owners"), "public_owners",
                      &game->public_owners) ||
        !wd_call_uint(&call, given_rate, "tick_rate", &rate) ||
        !wd_call_amount(&call, wd_object_get(map, "leave_after_seconds"), "leave_after_seconds",
                        &game->leave_after_seconds)) {
        return false;
    }
    if (given_rate && (rate < 1 || rate > highest)) {
        return wd_fail_limit(error, WD_BAD_VALUE, "tick_rate_hz",
                             "tick_rate must be from 1 to %" PRIu64, highest);
    }
    game->tick_rate_hz = (uint32_t)rate;
    return true;
}

static void note_name(wd_game *game, wd_string_map *names, wd_bytes name) {
    wd_string_map_put(names, name, game);
}

bool wd_game_schema(wd_game *game, const char *source, wd_method_id method, wd_bytes args,
                    wd_error *error) {
    wd_schema_item item = {
        .source = keep_text(game, source), .method = method, .args = keep_object(game, args)};
    wd_bytes name;
    if (item.args->type != MSGPACK_OBJECT_ARRAY ||
        !wd_method_check_args(&wd_methods[method], item.args, error)) {
        return item.args->type != MSGPACK_OBJECT_ARRAY &&
               wd_fail(error, WD_BAD_REQUEST, "a declaration nests too deep");
    }
    if (!wd_object_text(&item.args->via.array.ptr[0], &name)) {
        return wd_fail(error, WD_BAD_REQUEST, "the name must be a string, not %s",
                       wd_object_kind(&item.args->via.array.ptr[0]));
    }
    if (method == WD_METHOD_register) {
        note_name(game, &game->component_names, name);
    }
    if (!wd_object_text(&item.args->via.array.ptr[1], &(wd_bytes){0})) {
        note_name(game, &game->type_names, name);
    }
    wd_vector_push(&game->schema, item);
    return true;
}

bool wd_game_native_type(wd_game *game, const char *source, const wd_type_def *def,
                         wd_error *error) {
    if (!def->name) {
        return wd_fail(error, WD_BAD_REQUEST, "a type needs a name");
    }
    wd_schema_item item = {.source = keep_text(game, source), .native_type = keep_type(game, def)};
    note_name(game, &game->type_names, wd_bytes_of(item.native_type->name));
    wd_vector_push(&game->schema, item);
    return true;
}

bool wd_game_native_component(wd_game *game, const char *source, const wd_component_def *def,
                              size_t default_bytes, wd_error *error) {
    if (!def->name || !def->type) {
        return wd_fail(error, WD_BAD_REQUEST, "a component needs a name and a type");
    }
    wd_component_def *kept = wd_arena_copy(&game->arena, def, sizeof *def);
    kept->name = keep_text(game, def->name);
    kept->type = keep_text(game, def->type);
    kept->default_value =
        def->default_value ? wd_arena_copy(&game->arena, def->default_value, default_bytes) : NULL;
    note_name(game, &game->component_names, wd_bytes_of(kept->name));
    wd_vector_push(&game->schema, (wd_schema_item){.source = keep_text(game, source),
                                                   .native_component = kept,
                                                   .default_bytes = default_bytes});
    return true;
}

bool wd_game_prefab(wd_game *game, const char *source, const char *name, wd_bytes packed,
                    wd_error *error) {
    const msgpack_object *map = keep_object(game, packed);
    const msgpack_object *components = wd_object_get(map, "components");
    wd_declared_prefab *prefab = WD_ARENA_NEW(&game->arena, wd_declared_prefab, 1);
    *prefab = (wd_declared_prefab){
        .prefab.name = name, .source = source, .named_children = wd_object_get(map, "children")};
    if (components) {
        wd_buffer repacked = {0};
        wd_pack_object(&repacked, components);
        prefab->prefab.components = keep_bytes(game, wd_buffer_bytes(&repacked));
        wd_buffer_free(&repacked);
    }
    if (!wd_object_check_keys(map, "components children", "a prefab", error) ||
        !claim(game, &game->catalog.prefabs, "prefab", &prefab->source, &prefab->prefab.name,
               prefab, error)) {
        return false;
    }
    wd_vector_push(&game->prefabs, prefab);
    return true;
}

bool wd_game_add_system(wd_game *game, const wd_game_system *def, wd_error *error) {
    wd_system *system = WD_ARENA_NEW(&game->arena, wd_system, 1);
    system->def = *def;
    system->def.after = keep_texts(game, def->after, def->after_count);
    wd_name_list *lists[] = {&system->def.parallel.reads, &system->def.parallel.writes};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        lists[i]->items = keep_texts(game, lists[i]->items, lists[i]->count);
    }
    system->def.query = keep_bytes(game, def->query);
    system->def.every_ticks = WD_MAX(def->every_ticks, 1);
    if (!claim(game, &game->system_names, "system", &system->def.source, &system->def.name, system,
               error)) {
        return false;
    }
    wd_vector_push(&game->systems, system);
    return true;
}

bool wd_game_add_command(wd_game *game, const wd_game_command *def, wd_error *error) {
    wd_command *command = WD_ARENA_NEW(&game->arena, wd_command, 1);
    command->def = *def;
    command->def.args_type = def->args_type ? keep_type(game, def->args_type) : NULL;
    command->fields = keep_object(game, def->args);
    command->defaults = keep_object(game, def->defaults);
    if (!claim(game, &game->command_names, "command", &command->def.source, &command->def.name,
               command, error)) {
        return false;
    }
    wd_vector_push(&game->commands, command);
    return true;
}

static void add_to_catalog(wd_catalog *catalog, wd_hook *hook) {
    wd_bytes name = wd_bytes_of(hook->def.name);
    if (hook->def.kind == WD_ON_MESSAGE) {
        wd_string_map_put(&catalog->handled_messages, name, hook);
    } else if (hook->def.kind == WD_ON_MIGRATION) {
        wd_vector_push(&catalog->migrations, (wd_migration_name){.name = name});
    } else if (hook->def.kind == WD_ON_MIGRATE_MAIL && catalog->migrations.count) {
        /* It is declared straight after its migration. */
        catalog->migrations.items[catalog->migrations.count - 1].rewrites_mail = true;
    }
}

bool wd_game_add_hook(wd_game *game, const wd_game_hook *def, wd_error *error) {
    wd_hook *hook = WD_ARENA_NEW(&game->arena, wd_hook, 1);
    hook->def = *def;
    hook->def.source = keep_text(game, def->source);
    hook->def.name = keep_text(game, def->name ? def->name : "");
    wd_hook *last = wd_string_map_find(&game->hook_names[def->kind], wd_bytes_of(hook->def.name));
    if (last && def->kind == WD_ON_MIGRATION) {
        return wd_fail(error, WD_CONFLICT, "the migration %s is declared twice", def->name);
    }
    while (last && last->next) {
        last = last->next;
    }
    if (last) {
        last->next = hook;
    } else {
        wd_string_map_put(&game->hook_names[def->kind], wd_bytes_of(hook->def.name), hook);
    }
    wd_vector_push(&game->hooks[def->kind], hook);
    add_to_catalog(&game->catalog, hook);
    return true;
}

bool wd_game_add_visitor(wd_game *game, const wd_game_visitor *def, wd_error *error) {
    wd_game_visitor *visitor = wd_arena_copy(&game->arena, def, sizeof *def);
    visitor->interface = keep_text(game, def->interface);
    return claim(game, &game->visitor_names, "visitor", &visitor->source, &visitor->name, visitor,
                 error);
}

bool wd_game_bind(wd_game *game, const char *source, const char *type, const char *interface,
                  const void *methods, wd_error *error) {
    for (size_t i = 0; i < game->bindings.count; i++) {
        if (strcmp(game->bindings.items[i].type, type) == 0 &&
            strcmp(game->bindings.items[i].interface, interface) == 0) {
            return wd_fail(error, WD_CONFLICT, "%s is bound to %s already", type, interface);
        }
    }
    wd_vector_push(&game->bindings,
                   (wd_type_binding){keep_text(game, source), keep_text(game, type),
                                     keep_text(game, interface), methods});
    return true;
}

bool wd_game_add_machine(wd_game *game, const wd_game_machine *def, wd_error *error) {
    wd_machine *machine = WD_ARENA_NEW(&game->arena, wd_machine, 1);
    *machine = (wd_machine){.def = *def, .index = game->machines.count};
    machine->def.states = keep_texts(game, def->states, def->state_count);
    if (!claim(game, &game->catalog.machines, "machine", &machine->def.source, &machine->def.name,
               machine, error)) {
        return false;
    }
    machine->states =
        (wd_machine_states){machine->def.name, machine->def.states, def->state_count, def->start};
    wd_vector_push(&game->machines, machine);
    return true;
}
