#include "game/install.h"

#include "game/commands.h"
#include "game/machines.h"
#include "game/migrations.h"
#include "game/parents.h"
#include "game/prefabs.h"
#include "game/systems.h"
#include "game/watchers.h"
#include "methods/declaring.h"

void wd_runtime_init(wd_runtime *runtime, wd_ops *ops) {
    *runtime = (wd_runtime){.state = ops->state, .ops = ops};
    wd_game_use(runtime, wd_game_create(runtime));
}

void wd_runtime_free(wd_runtime *runtime) {
    wd_players_free(runtime);
    wd_game_free(runtime->game);
    wd_map_free(&runtime->coroutines);
    wd_buffer_free(&runtime->rejection);
}

static bool declare_native(wd_call *call, const wd_schema_item *item) {
    wd_schema *schema = call->state->schema;
    if (item->native_type) {
        return wd_schema_define(schema, item->native_type, call->error) != NULL;
    }
    const wd_component_def *def = item->native_component;
    const wd_type *type =
        wd_schema_type(schema, &call->state->scratch, wd_bytes_of(def->type), call->error);
    if (type && def->default_value && item->default_bytes > type->size) {
        return wd_fail(call->error, WD_BAD_REQUEST, "the default of %s is %zu bytes, but %s has %u",
                       def->name, item->default_bytes, type->name, type->size);
    }
    wd_registration_def padded = {.component = *def};
    if (type && def->default_value) {
        padded.component.default_value =
            memcpy(wd_arena_alloc(&call->state->scratch, type->size + 1), def->default_value,
                   item->default_bytes);
    }
    return type && wd_schema_register(schema, &padded, call->error);
}

static bool declare(wd_call *call, const wd_schema_item *item) {
    if (!item->args) {
        return declare_native(call, item);
    }
    call->method = &wd_methods[item->method];
    call->args = item->args->via.array;
    return item->method == WD_METHOD_define_type ? wd_declare_type(call)
                                                 : wd_declare_component(call, 0) != 0;
}

/* A name that was edited twice in one run was declared twice, differently. */
static bool check_is_first(wd_call *call, const wd_schema_item *item, wd_string_map seen[2],
                           size_t edits_before) {
    wd_bytes name = {0};
    bool is_component =
        item->native_component || (item->args && item->method == WD_METHOD_register);
    if (item->args) {
        wd_object_text(&item->args->via.array.ptr[0], &name);
    } else {
        name = wd_bytes_of(is_component ? item->native_component->name : item->native_type->name);
    }
    bool is_repeat = wd_string_map_put(&seen[is_component], name, call) != NULL;
    return !is_repeat || call->state->schema->edits.count == edits_before ||
           call->state->schema->keep_dropped ||
           wd_fail(call->error, WD_CONFLICT, "%.*s is declared twice, differently", WD_SHOW(name));
}

static bool install_schema(wd_runtime *runtime, bool keep_dropped, wd_error *error) {
    wd_call call = wd_call_of_game(runtime->ops, NULL, error);
    wd_string_map seen[2] = {{0}};
    bool ok = wd_edit_begin(runtime->state->world, error);
    runtime->state->schema->keep_dropped = keep_dropped;
    for (size_t i = 0; ok && i < runtime->game->schema.count; i++) {
        const wd_schema_item *item = &runtime->game->schema.items[i];
        size_t edits_before = runtime->state->schema->edits.count;
        ok = (declare(&call, item) && check_is_first(&call, item, seen, edits_before)) ||
             wd_fail_at(item->source, error);
    }
    runtime->state->schema->keep_dropped = false;
    wd_string_map_free(&seen[0]);
    wd_string_map_free(&seen[1]);
    return wd_edit_end(runtime->state->world, ok, error);
}

static bool check_names(wd_runtime *runtime, wd_error *error) {
    const wd_game *game = runtime->game;
    for (size_t i = 0; i < game->hooks[WD_ON_PARENT].count; i++) {
        const wd_game_hook *def = &game->hooks[WD_ON_PARENT].items[i]->def;
        if (!wd_schema_by_name(runtime->state->schema, wd_bytes_of(def->name), error)) {
            return wd_fail_at(def->source, error);
        }
    }
    for (size_t i = 0; i < game->bindings.count; i++) {
        if (!wd_schema_type(runtime->state->schema, &runtime->state->scratch,
                            wd_bytes_of(game->bindings.items[i].type), error)) {
            return wd_fail_at(game->bindings.items[i].source, error);
        }
    }
    return true;
}

/* Drops the fields that were kept for the migrations, and checks the prefabs again without them. */
static bool drop_fields(wd_runtime *runtime, wd_error *error) {
    return install_schema(runtime, false, error) && wd_prefabs_install(runtime, error);
}

/* All that comes before the systems load. The caller undoes it if it fails. Watchers open before
 * the migrations run, so that they hear what those change. */
static bool prepare(wd_runtime *runtime, bool runs_migrations, wd_report *report, wd_error *error) {
    bool pending = wd_migrations_are_pending(runtime), migrates = pending && runs_migrations;
    size_t first_edit = runtime->state->schema->edits.count;
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    bool ok = install_schema(runtime, migrates, error) && wd_prefabs_install(runtime, error) &&
              wd_watchers_open(runtime, error) &&
              wd_migrations_run(runtime, runs_migrations, report, error) &&
              (!migrates || drop_fields(runtime, error)) && wd_commands_install(runtime, error) &&
              check_names(runtime, error) && wd_systems_install(runtime, error) &&
              ((pending && !migrates) || !runtime->state->host.load_game ||
               wd_machines_check(runtime, error));
    wd_arena_rewind(&runtime->state->scratch, start);
    wd_report_schema(report, runtime->state->schema, first_edit);
    /* Anything but a schema conflict is reported as a fault of the game's code. */
    return ok || (error->code != WD_SCHEMA_CONFLICT &&
                  wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s", error->message));
}

static void set_rate(wd_runtime *runtime) {
    uint32_t rate_hz = runtime->state->clock.own_rate_hz ? runtime->state->clock.own_rate_hz
                                                         : runtime->state->clock.forced_rate_hz;
    rate_hz = rate_hz ? rate_hz : runtime->game->tick_rate_hz;
    wd_clock_set_rate(&runtime->state->clock, rate_hz ? rate_hz : WD_USUAL_RATE_HZ,
                      runtime->state->now.monotonic_ns);
    runtime->state->moment.dt_seconds = 1.0 / runtime->state->clock.rate_hz;
}

static bool load_systems(wd_runtime *runtime, wd_error *error) {
    wd_game *game = runtime->game;
    game->is_unloaded = false;
    game->load_first_id = wd_world_next_id(runtime->state->world);
    bool ok = wd_systems_load(runtime, error);
    game->load_end_id = wd_world_next_id(runtime->state->world);
    return ok;
}

static bool bring_to_life(wd_runtime *runtime, wd_error *error) {
    set_rate(runtime);
    return load_systems(runtime, error) ||
           wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s", error->message);
}

static wd_game *read_game(wd_runtime *runtime, wd_error *error) {
    wd_game *game = wd_game_create(runtime);
    if (!runtime->state->host.load_game(runtime->state->host.context, runtime, game, error)) {
        wd_game_free(game);
        return NULL;
    }
    wd_interactions_declare(game);
    return game;
}

bool wd_game_check_loads(wd_runtime *runtime, wd_error *error) {
    wd_game *game = read_game(runtime, error);
    if (game) {
        wd_game_free(game);
    }
    return game != NULL;
}

bool wd_game_start(wd_runtime *runtime, bool is_new, wd_bytes args, wd_error *error) {
    runtime->offsets_settled = runtime->parents_told = wd_changes_now(runtime->state->world);
    wd_game *game =
        runtime->state->host.load_game ? read_game(runtime, error) : wd_game_create(runtime);
    if (!game) {
        return false;
    }
    wd_game_free(runtime->game);
    wd_game_use(runtime, game);
    set_rate(runtime);
    wd_report report = {0};
    bool ok = prepare(runtime, !is_new, &report, error) && bring_to_life(runtime, error);
    wd_buffer_free(&report.texts);
    /* With no `begin` around it: if it fails, the whole world is thrown away. */

    for (size_t i = 0; ok && is_new && i < game->hooks[WD_ON_CREATE].count; i++) {
        const wd_game_hook *def = &game->hooks[WD_ON_CREATE].items[i]->def;
        ok = def->run(def->context, &(wd_hook_call){.payload = args}, error);
    }
    if (ok && runtime->state->host.load_game) {
        wd_machines_reopen(runtime);
    }
    if (ok) {
        wd_parents_settle_offsets(runtime);
        wd_watchers_save(runtime);
        wd_parents_save(runtime);
    }
    return ok;
}

void wd_game_tear_down(wd_runtime *runtime) {
    /* Nothing is saved or shown from here on, so no id need be reserved. */
    wd_world_set_id_ceiling(runtime->state->world, WD_HIGHEST_ENTITY);
    wd_systems_destroy(runtime);
}

/* Installs a game that is read for this alone, and undoes that. With `reached_load` it runs the
 * migrations and loads the systems too. */
static bool rehearse(wd_runtime *runtime, wd_report *report, bool *reached_load, wd_error *error) {
    wd_game *old = runtime->game, *game = read_game(runtime, error);
    if (!game) {
        return false;
    }
    wd_clock clock = runtime->state->clock;
    wd_moment moment = runtime->state->moment;
    wd_entity next_id = wd_world_next_id(runtime->state->world);
    wd_game_use(runtime, game);
    wd_state_begin(runtime->state);
    bool ok = prepare(runtime, reached_load != NULL, report, error);
    if (ok && reached_load) {
        *reached_load = true;
        ok = bring_to_life(runtime, error);
        wd_systems_destroy(runtime);
    }
    wd_state_end(runtime->state, false);
    wd_world_rewind_ids(runtime->state->world, next_id); /* the real install needs them */
    wd_game_use(runtime, old);
    runtime->state->clock = clock;
    runtime->state->moment = moment;
    wd_report_declarations(report, old, game);
    wd_game_free(game);
    return ok;
}

static void load_old_game(wd_runtime *runtime) {
    wd_error error;
    if (!load_systems(runtime, &error)) {
        wd_runtime_report(runtime, "loading the old game", "again", &error);
    }
}

static bool has_destroy(const wd_game *game) {
    bool any = false;
    for (size_t i = 0; i < game->systems.count; i++) {
        any |= game->systems.items[i]->def.destroy != NULL;
    }
    return any;
}

/* Loads the old game again after a trial has run its `destroy`, and ends the trial's savepoint.
 *
 * Its code may keep the ids that `load` makes. So `load` gets the same ids as the first time, and
 * undoing it leaves the code pointing at the first entities. If it uses other ids this time, its
 * work has to stay, and this returns true. */
static bool resume_old_game(wd_runtime *runtime) {
    wd_world *world = runtime->state->world;
    wd_game *game = runtime->game;
    wd_entity next_id = wd_world_next_id(world), end_id = game->load_end_id;
    wd_state_begin(runtime->state);
    for (wd_entity id = game->load_first_id; id < end_id; id++) {
        wd_entity_destroy(world, id, NULL);
    }
    wd_world_rewind_ids(world, game->load_first_id);
    load_old_game(runtime);
    bool used_other_ids = game->load_end_id != end_id;
    if (used_other_ids) {
        wd_systems_destroy(runtime);
    }
    wd_state_end(runtime->state, false);
    wd_world_skip_ids(world, next_id);
    if (used_other_ids) {
        load_old_game(runtime);
    }
    return wd_state_end(runtime->state, used_other_ids);
}

/* For a new `load` that counts on the `destroy` which a reload runs first. */
static bool rehearse_after_destroy(wd_runtime *runtime, wd_report *report, bool *changed,
                                   wd_error *error) {
    report->texts.size = report->count = 0;
    wd_state_begin(runtime->state);
    wd_systems_destroy(runtime);
    bool ok = rehearse(runtime, report, &(bool){false}, error);
    *changed = resume_old_game(runtime);
    return ok;
}

static void pack_report(wd_report *report, wd_buffer *out) {
    wd_pack_map(out, 1);
    wd_pack_array(wd_pack_key(out, "changes"), report->count);
    wd_buffer_append(out, report->texts.data, report->texts.size);
    wd_buffer_free(&report->texts);
}

bool wd_game_check_reload(wd_runtime *runtime, wd_error *error) {
    wd_report report = {0};
    wd_log_hold(runtime->state);
    bool ok = rehearse(runtime, &report, NULL, error);
    wd_log_release(runtime->state, !ok);
    wd_buffer_free(&report.texts);
    return ok;
}

bool wd_game_try_reload(wd_runtime *runtime, wd_buffer *answer, bool *changed, wd_error *error) {
    wd_report report = {0};
    bool reached_load = *changed = false;
    wd_log_hold(runtime->state);
    bool ok = rehearse(runtime, &report, &reached_load, error);
    if (!ok && reached_load && has_destroy(runtime->game)) {
        wd_log_release(runtime->state, false);
        wd_log_hold(runtime->state);
        ok = rehearse_after_destroy(runtime, &report, changed, error);
    }
    wd_log_release(runtime->state, !ok);
    pack_report(&report, answer);
    return ok;
}

bool wd_game_prepare_reload(wd_runtime *runtime, bool *changed, wd_error *error) {
    *changed = false;
    if (!has_destroy(runtime->game)) {
        return true;
    }
    wd_report report = {0};
    wd_state_begin(runtime->state);
    wd_systems_destroy(runtime);
    wd_log_hold(runtime->state);
    bool ok = rehearse(runtime, &report, &(bool){false}, error);
    wd_log_release(runtime->state, !ok);
    wd_buffer_free(&report.texts);
    runtime->game->is_unloaded = true;
    *changed = ok ? wd_state_end(runtime->state, true) : resume_old_game(runtime);
    return ok;
}

bool wd_game_cancel_reload(wd_runtime *runtime) {
    bool was_unloaded = runtime->game->is_unloaded;
    if (was_unloaded) {
        load_old_game(runtime);
    }
    return was_unloaded;
}

static bool swap(wd_runtime *runtime, wd_game *game, wd_report *report, wd_error *error) {
    wd_game *old = runtime->game;
    wd_systems_destroy(runtime);
    wd_watchers_save(runtime);
    wd_game_use(runtime, game);
    wd_state_begin(runtime->state);
    bool ok = wd_state_end(runtime->state,
                           prepare(runtime, true, report, error) && bring_to_life(runtime, error));
    if (ok) {
        wd_machines_reopen(runtime);
    } else {
        wd_game_use(runtime, old);
        set_rate(runtime);
        load_old_game(runtime);
    }
    return ok;
}

bool wd_game_reload(wd_runtime *runtime, wd_buffer *answer, bool *changed, wd_error *error) {
    wd_report report = {0};
    wd_game *old = runtime->game, *game = read_game(runtime, error);
    *changed = game != NULL;
    bool ok = game && swap(runtime, game, &report, error);
    if (game) {
        wd_report_declarations(&report, old, game);
        wd_game_free(ok ? old : game);
    }
    if (ok) {
        wd_log_printf(runtime->state, WD_LOG_INFO,
                      "reloaded the game, with %zu change%s to what it declares", report.count,
                      report.count == 1 ? "" : "s");
    }
    pack_report(&report, answer);
    return ok;
}
