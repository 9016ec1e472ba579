#include "game/install.h"

#include "core/tick.h"
#include "engine/group.h"
#include "game/commands.h"
#include "game/machines.h"
#include "game/migrations.h"
#include "game/parents.h"
#include "game/prefabs.h"
#include "game/systems.h"
#include "game/watchers.h"
#include "methods/declaring.h"
#include "worlds/errands.h"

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
static bool check_is_first(wd_call *call, const wd_schema_item *item, wd_names seen[2],
                           size_t edits_before) {
    wd_bytes name = {0};
    bool is_component =
        item->native_component || (item->args && item->method == WD_METHOD_register);
    if (item->args) {
        wd_object_text(&item->args->via.array.ptr[0], &name);
    } else {
        name = wd_bytes_of(is_component ? item->native_component->name : item->native_type->name);
    }
    bool is_repeat = wd_names_put(&seen[is_component], name, call) != NULL;
    return !is_repeat || call->state->schema->edits.count == edits_before ||
           call->state->schema->keep_dropped ||
           wd_fail(call->error, WD_CONFLICT, "%.*s is declared twice, differently", WD_SHOW(name));
}

static bool install_schema(wd_engine *engine, bool keep_dropped, wd_error *error) {
    wd_call call = wd_call_from(engine, NULL, NULL, error);
    wd_names seen[2] = {{0}};
    bool ok = wd_edit_begin(engine->state.world, error);
    engine->state.schema->keep_dropped = keep_dropped;
    for (size_t i = 0; ok && i < engine->game->schema.count; i++) {
        const wd_schema_item *item = &engine->game->schema.items[i];
        size_t edits_before = engine->state.schema->edits.count;
        ok = (declare(&call, item) && check_is_first(&call, item, seen, edits_before)) ||
             wd_fail_at(item->source, error);
    }
    engine->state.schema->keep_dropped = false;
    wd_names_free(&seen[0]);
    wd_names_free(&seen[1]);
    return wd_edit_end(engine->state.world, ok, error);
}

static bool check_names(wd_engine *engine, wd_error *error) {
    const wd_game *game = engine->game;
    for (size_t i = 0; i < game->hooks[WD_ON_PARENT].count; i++) {
        const wd_game_hook *def = &game->hooks[WD_ON_PARENT].items[i]->def;
        if (!wd_schema_by_name(engine->state.schema, wd_bytes_of(def->name), error)) {
            return wd_fail_at(def->source, error);
        }
    }
    for (size_t i = 0; i < game->bindings.count; i++) {
        if (!wd_schema_type(engine->state.schema, &engine->state.scratch,
                            wd_bytes_of(game->bindings.items[i].type), error)) {
            return wd_fail_at(game->bindings.items[i].source, error);
        }
    }
    return true;
}

/* The prefabs were checked, for the migrations' use, against fields that now go. */
static bool drop_fields(wd_engine *engine, wd_error *error) {
    return install_schema(engine, false, error) && wd_prefabs_install(engine, error);
}

/* All that comes before the systems load. The caller undoes it if it fails. Watchers open before
 * the migrations run, so that they hear what those change. */
static bool prepare(wd_engine *engine, bool runs_migrations, wd_report *report, wd_error *error) {
    bool pending = wd_migrations_are_pending(engine), migrates = pending && runs_migrations;
    size_t first_edit = engine->state.schema->edits.count;
    wd_arena_mark start = wd_arena_now(&engine->state.scratch);
    bool ok = install_schema(engine, migrates, error) && wd_prefabs_install(engine, error) &&
              wd_watchers_open(engine, error) &&
              wd_migrations_run(engine, runs_migrations, report, error) &&
              (!migrates || drop_fields(engine, error)) && wd_commands_install(engine, error) &&
              check_names(engine, error) && wd_systems_install(engine, error) &&
              ((pending && !migrates) || !engine->state.host.load_game ||
               wd_machines_check(engine, error));
    wd_arena_rewind(&engine->state.scratch, start);
    wd_report_schema(report, engine->state.schema, first_edit);
    /* Any other fault is the game's own. */
    return ok || (error->code != WD_SCHEMA_CONFLICT &&
                  wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s", error->message));
}

static void set_rate(wd_engine *engine) {
    uint32_t rate_hz = engine->state.clock.own_rate_hz ? engine->state.clock.own_rate_hz
                                                       : engine->state.clock.forced_rate_hz;
    rate_hz = rate_hz ? rate_hz : engine->game->tick_rate_hz;
    wd_clock_set_rate(&engine->state.clock, rate_hz ? rate_hz : WD_USUAL_RATE_HZ,
                      engine->state.now.monotonic_ns);
    engine->state.moment.dt_seconds = 1.0 / engine->state.clock.rate_hz;
}

static bool bring_to_life(wd_engine *engine, wd_error *error) {
    set_rate(engine);
    return wd_systems_load(engine, error) ||
           wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s", error->message);
}

static wd_game *read_game(wd_engine *engine, wd_error *error) {
    wd_game *game = wd_game_create(engine);
    if (!engine->state.host.load_game(engine->state.host.context, engine, game, error)) {
        wd_game_free(game);
        return NULL;
    }
    wd_interactions_declare(game);
    return game;
}

bool wd_engine_read_game(wd_engine *engine, wd_error *error) {
    wd_game *game = read_game(engine, error);
    if (game) {
        wd_game_free(game);
    }
    return game != NULL;
}

bool wd_game_start(wd_engine *engine, bool is_new, wd_error *error) {
    wd_game *game =
        engine->state.host.load_game ? read_game(engine, error) : wd_game_create(engine);
    if (!game) {
        return false;
    }
    wd_game_free(engine->game);
    wd_game_use(engine, game);
    set_rate(engine);
    wd_report report = {0};
    bool ok = prepare(engine, !is_new, &report, error) && bring_to_life(engine, error);
    wd_buffer_free(&report.texts);
    /* With no `begin` around it: if it fails, the whole world is thrown away. */
    if (engine->create_args.size == 0) {
        wd_pack_map(&engine->create_args, 0);
    }
    for (size_t i = 0; ok && is_new && i < game->hooks[WD_ON_CREATE].count; i++) {
        const wd_game_hook *def = &game->hooks[WD_ON_CREATE].items[i]->def;
        ok = def->run(def->context,
                      &(wd_hook_call){.payload = wd_buffer_bytes(&engine->create_args)}, error);
    }
    if (ok && engine->state.host.load_game) {
        wd_machines_reopen(engine);
    }
    if (ok) {
        wd_parents_settle_offsets(engine);
        wd_watchers_save(engine);
        wd_parents_save(engine);
    }
    return ok;
}

void wd_game_stop(wd_engine *engine) {
    wd_mark before = wd_world_mark(engine->state.world);
    wd_systems_destroy(engine);
    wd_saver_note_requests(engine, before);
    wd_tick_make_version(engine);
}

void wd_game_tear_down(wd_engine *engine) {
    /* Nothing is saved or shown from here on, so no id need be reserved. */
    wd_world_set_id_ceiling(engine->state.world, WD_HIGHEST_ENTITY);
    wd_systems_destroy(engine);
}

/* Installs a game that is read for this alone, and undoes that. With `reached_load` it runs the
 * migrations and loads the systems too. */
static bool rehearse(wd_engine *engine, wd_report *report, bool *reached_load, wd_error *error) {
    wd_game *old = engine->game, *game = read_game(engine, error);
    if (!game) {
        return false;
    }
    wd_clock clock = engine->state.clock;
    wd_moment moment = engine->state.moment;
    wd_game_use(engine, game);
    wd_state_begin(&engine->state);
    bool ok = prepare(engine, reached_load != NULL, report, error);
    if (ok && reached_load) {
        *reached_load = true;
        ok = bring_to_life(engine, error);
        wd_systems_destroy(engine);
    }
    wd_state_end(&engine->state, false);
    wd_game_use(engine, old);
    engine->state.clock = clock;
    engine->state.moment = moment;
    wd_report_declarations(report, old, game);
    wd_game_free(game);
    return ok;
}

static void load_old_game(wd_engine *engine) {
    wd_error error;
    if (!wd_systems_load(engine, &error)) {
        wd_engine_report(engine, "loading the old game", "again", &error);
    }
}

static bool has_destroy(const wd_game *game) {
    bool any = false;
    for (size_t i = 0; i < game->systems.count; i++) {
        any |= game->systems.items[i]->def.destroy != NULL;
    }
    return any;
}

static void make_version(wd_engine *engine, wd_mark before) {
    wd_saver_note_requests(engine, before);
    wd_tick_make_version(engine);
    engine->saver.awaited_version = engine->saver.version;
}

/* A `load` may count on the `destroy` that a reload runs first. The old game is then loaded again.
 * That is undone too, unless it made entities, whose ids its code may keep. */
static bool rehearse_after_destroy(wd_engine *engine, wd_report *report, wd_error *error) {
    wd_mark before = wd_world_mark(engine->state.world);
    report->texts.size = report->count = 0;
    wd_state_begin(&engine->state);
    wd_systems_destroy(engine);
    bool ok = rehearse(engine, report, &(bool){false}, error);
    wd_entity next_id = wd_world_next_id(engine->state.world);
    load_old_game(engine);
    if (wd_state_end(&engine->state, wd_world_next_id(engine->state.world) != next_id)) {
        make_version(engine, before);
    }
    return ok;
}

static void pack_report(wd_report *report, wd_buffer *out) {
    wd_pack_map(out, 1);
    wd_pack_array(wd_pack_key(out, "changes"), report->count);
    wd_buffer_append(out, report->texts.data, report->texts.size);
    wd_buffer_free(&report->texts);
}

bool wd_engine_check_reload(wd_engine *engine, wd_error *error) {
    wd_report report = {0};
    wd_log_hold(&engine->state);
    bool ok = rehearse(engine, &report, NULL, error);
    wd_log_release(&engine->state, !ok);
    wd_buffer_free(&report.texts);
    return ok;
}

bool wd_engine_try_reload(wd_engine *engine, wd_buffer *answer, wd_error *error) {
    wd_report report = {0};
    bool reached_load = false;
    wd_log_hold(&engine->state);
    bool ok = rehearse(engine, &report, &reached_load, error);
    if (!ok && reached_load && has_destroy(engine->game)) {
        wd_log_release(&engine->state, false);
        wd_log_hold(&engine->state);
        ok = rehearse_after_destroy(engine, &report, error);
    }
    wd_log_release(&engine->state, !ok);
    pack_report(&report, answer);
    return ok;
}

static bool swap(wd_engine *engine, wd_game *game, wd_report *report, wd_error *error) {
    wd_game *old = engine->game;
    wd_systems_destroy(engine);
    wd_watchers_save(engine);
    wd_game_use(engine, game);
    wd_state_begin(&engine->state);
    bool ok = wd_state_end(&engine->state,
                           prepare(engine, true, report, error) && bring_to_life(engine, error));
    if (ok) {
        wd_machines_reopen(engine);
    } else {
        wd_game_use(engine, old);
        set_rate(engine);
        load_old_game(engine);
    }
    return ok;
}

void wd_engine_log_refused_reload(wd_engine *engine, const char *why) {
    wd_log_printf(&engine->state, WD_LOG_ERROR,
                  "the game was not reloaded, and the old one runs on: %s", why);
}

bool wd_engine_reload(wd_engine *engine, wd_buffer *answer, wd_error *error) {
    wd_report report = {0};
    wd_game *old = engine->game, *game = read_game(engine, error);
    wd_mark before = wd_world_mark(engine->state.world);
    bool ok = game && swap(engine, game, &report, error);
    if (game) {
        make_version(engine, before);
        wd_report_declarations(&report, old, game);
        wd_game_free(ok ? old : game);
    }
    if (ok) {
        wd_log_printf(&engine->state, WD_LOG_INFO,
                      "reloaded the game, with %zu change%s to what it declares", report.count,
                      report.count == 1 ? "" : "s");
    }
    pack_report(&report, answer);
    return ok;
}

bool wd_method_reload(wd_call *call) {
    return call->state->host.load_game
               ? wd_errand_hand_on(call)
               : wd_fail(call->error, WD_NOT_FOUND, "the world %s has no game to reload",
                         call->state->name);
}
