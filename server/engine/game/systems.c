#include "game/systems.h"

#include "game/stages.h"
#include "game/watchers.h"
#include "methods/preparing.h"
#include "requests/call.h"

enum { MOST_OVERRUNS = 3 };

static bool compile(wd_engine *engine, wd_system *system, wd_error *error) {
    wd_bytes query = system->def.query;
    bool has_query = query.size > 1 || (query.size == 1 && *(const uint8_t *)query.data != 0xc0);
    if (system->selection ? system->selection->schema_version == engine->state.schema->version
                          : !has_query) {
        return true;
    }
    wd_prepared_query *fresh = wd_prepared_query_unpack(&engine->state, query, error);
    if (fresh) {
        wd_prepared_query_free(system->selection);
        system->selection = fresh;
    }
    return fresh || wd_fail_at(system->def.source, error);
}

static bool put_in_order(wd_game *game, wd_error *error) {
    wd_graph *graph = wd_graph_create();
    bool ok = true;
    for (size_t i = 0; ok && i < game->systems.count; i++) {
        wd_system *system = game->systems.items[i];
        wd_system_def def = {.name = system->def.name,
                             .after = system->def.after,
                             .after_count = system->def.after_count,
                             .context = system};
        ok = wd_graph_declare(graph, &def, error);
    }
    ok = ok && wd_graph_load(graph, NULL, error);
    for (size_t i = 0; ok && i < game->systems.count; i++) {
        game->systems.items[i] = wd_graph_loaded(graph, i)->context;
        game->systems.items[i]->cut = wd_graph_loaded(graph, i)->cut;
    }
    wd_graph_destroy(graph);
    return ok;
}

bool wd_systems_install(wd_engine *engine, wd_error *error) {
    wd_game *game = engine->game;
    bool ok = put_in_order(game, error);
    for (size_t i = 0; ok && i < game->systems.count; i++) {
        wd_system *system = game->systems.items[i];
        ok = compile(engine, system, error) &&
             (!system->def.watch || system->selection ||
              wd_fail(error, WD_BAD_REQUEST, "the watcher %s needs a query", system->def.name));
    }
    return ok && wd_stages_plan(engine, error);
}

static const wd_filter *filter_of(const wd_system *system) {
    return system->selection ? &system->selection->filter : NULL;
}

bool wd_systems_load(wd_engine *engine, wd_error *error) {
    for (size_t i = 0; i < engine->game->systems.count; i++) {
        wd_system *system = engine->game->systems.items[i];
        wd_state_begin(&engine->state);
        system->is_loaded =
            compile(engine, system, error) &&
            (!system->def.load || system->def.load(system->def.context, filter_of(system), error));
        if (!wd_state_end(&engine->state, system->is_loaded)) {
            wd_systems_destroy(engine);
            return false;
        }
    }
    return true;
}

void wd_systems_destroy(wd_engine *engine) {
    for (size_t i = engine->game->systems.count; i--;) {
        wd_system *system = engine->game->systems.items[i];
        wd_error error;
        if (system->is_loaded && system->def.destroy) {
            wd_state_begin(&engine->state);
            if (!wd_state_end(&engine->state, system->def.destroy(system->def.context, &error))) {
                wd_engine_report(engine, "destroying the system", system->def.name, &error);
            }
        }
        system->is_loaded = false;
    }
}

void wd_system_release(wd_system *system) {
    wd_prepared_query_free(system->selection);
    wd_vector_free(&system->skipped);
    wd_vector_free(&system->culprits);
    wd_map_free(&system->members);
    wd_map_free(&system->owed);
    free(system->last_error);
    free(system->not_compiled);
}

/* Returns whether the text is new. */
static bool replace_text(char **kept, const char *text) {
    if (*kept && text && strcmp(*kept, text) == 0) {
        return false;
    }
    free(*kept);
    *kept = text ? wd_strdup(text) : NULL;
    return text != NULL;
}

bool wd_system_has_overrun(const wd_system *system) {
    return system->overruns >= MOST_OVERRUNS;
}

bool wd_system_note_failure(wd_engine *engine, wd_system *system, const wd_error *error) {
    system->errors++;
    system->overruns = engine->overran ? system->overruns + 1 : 0;
    /* One that fails in every tick is logged ever more rarely. */
    if (replace_text(&system->last_error, error->message) ||
        (system->errors & (system->errors - 1)) == 0) {
        wd_engine_report(engine, "the system", system->def.name, error);
    } else {
        engine->state.counters.script_errors += error->code != WD_REJECTED;
    }
    if (system->overruns == MOST_OVERRUNS) {
        wd_log_printf(
            &engine->state, WD_LOG_ERROR,
            "the system %s overran its budget %d times in a row, and is off until the next reload",
            system->def.name, MOST_OVERRUNS);
    }
    return !wd_system_has_overrun(system);
}

/* Which components it has and, if `since` is given, whether any has been written. */
static uint64_t shape_of(wd_world *world, wd_entity entity, const wd_mark *since) {
    wd_component_list list = {0};
    wd_terms held = wd_entity_list(world, entity, &list);
    uint64_t shape = wd_entity_alive(world, entity);
    for (size_t i = 0; i < held.count; i++) {
        shape = wd_hash_mix(shape + held.ids[i]) +
                (since && wd_entity_changed(world, entity, held.ids[i], *since));
    }
    wd_vector_free(&list);
    return shape;
}

static void pardon_the_written(wd_world *world, wd_system *system) {
    size_t kept = 0;
    for (size_t i = 0; i < system->skipped.count; i++) {
        wd_culprit culprit = system->culprits.items[i];
        if (shape_of(world, system->skipped.items[i], &culprit.mark) == culprit.shape) {
            system->skipped.items[kept] = system->skipped.items[i];
            system->culprits.items[kept++] = culprit;
        }
    }
    system->skipped.count = system->culprits.count = kept;
}

bool wd_system_prepare(wd_engine *engine, wd_system *system, wd_error *error) {
    pardon_the_written(engine->state.world, system);
    return compile(engine, system, error);
}

wd_filter wd_system_filter(const wd_system *system) {
    wd_filter filter = system->selection ? system->selection->filter : (wd_filter){0};
    filter.skip = system->skipped.items;
    filter.skip_count = system->skipped.count;
    return filter;
}

bool wd_system_blame(wd_engine *engine, wd_system *system, wd_entity culprit,
                     const wd_error *error) {
    if (!wd_system_note_failure(engine, system, error) || !culprit || !system->selection) {
        return false;
    }
    wd_vector_push(&system->skipped, culprit);
    wd_vector_push(&system->culprits, (wd_culprit){wd_world_mark(engine->state.world),
                                                   shape_of(engine->state.world, culprit, NULL)});
    return true;
}

void wd_game_word_failure(const char *source, wd_entity culprit, wd_error *error) {
    const char *cause = error->code ? error->message : "it failed without saying why";
    if (error->code != WD_REJECTED && culprit) {
        wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s: %s (at entity %" PRIu64 ")", source, cause,
                     culprit);
        wd_error_add_number(error, WD_ERROR_ENTITY, culprit);
    } else if (error->code != WD_REJECTED) {
        wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s: %s", source, cause);
    }
}

/* Returns whether it should be run again, without the entity that it failed on. */
static bool attempt(wd_engine *engine, wd_system *system) {
    wd_filter filter = wd_system_filter(system);
    double tick_seconds = engine->state.moment.dt_seconds;
    wd_system_run run = {.dt_seconds = wd_runtime_period_seconds(engine, system->def.every_ticks),
                         .filter = system->selection ? &filter : NULL};
    wd_error error;
    engine->overran = false;
    engine->state.moment.dt_seconds = run.dt_seconds;
    wd_state_begin(&engine->state);
    bool ok = wd_state_end(&engine->state, system->def.run(system->def.context, &run, &error));
    engine->state.moment.dt_seconds = tick_seconds;
    if (replace_text(&system->not_compiled, run.not_compiled)) {
        wd_log_printf(&engine->state, WD_LOG_WARN,
                      "the system %s is not compiled, and so runs slowly: %s", system->def.name,
                      run.not_compiled);
    }
    wd_entity blamed = wd_world_take_blame(engine->state.world),
              culprit = run.culprit ? run.culprit : blamed;
    if (ok) {
        system->overruns = 0;
        return false;
    }
    return wd_system_blame(engine, system, culprit, &error);
}

static bool is_enabled(const wd_engine *engine, const wd_system *system) {
    return !wd_system_has_overrun(system) &&
           !wd_records_get(&engine->state.records, WD_NAMESPACE_DISABLED_SYSTEMS,
                           wd_bytes_of(system->def.name));
}

bool wd_system_is_due(const wd_engine *engine, const wd_system *system) {
    return engine->state.clock.full_ticks % system->def.every_ticks == 0 &&
           is_enabled(engine, system);
}

void wd_system_note_run(wd_system *system, uint64_t duration_ns) {
    system->last_ns = duration_ns;
    system->longest_ns = WD_MAX(system->longest_ns, duration_ns);
    system->total_ns += duration_ns;
    system->runs++;
}

static void run_alone(wd_engine *engine, wd_system *system) {
    uint64_t start_ns = wd_state_stopwatch_ns(&engine->state);
    wd_error error;
    if (!wd_system_prepare(engine, system, &error)) {
        wd_system_note_failure(engine, system, &error);
    } else if (system->def.watch) {
        wd_watcher_run(engine, system);
    } else {
        for (int reruns = 0; attempt(engine, system) && reruns < WD_MOST_RERUNS;) {
            reruns++;
        }
    }
    wd_system_note_run(system, wd_state_stopwatch_ns(&engine->state) - start_ns);
    system->threads = 1;
}

void wd_systems_run(wd_engine *engine) {
    wd_system *const *turns = engine->game->turns.items;
    for (size_t first = 0, end = 0; first < engine->game->turns.count; first = end) {
        while (end < engine->game->turns.count && turns[end]->stage == turns[first]->stage) {
            end++;
        }
        if (turns[first]->def.parallel.each) {
            wd_stage_run(engine, turns + first, end - first);
        } else if (wd_system_is_due(engine, turns[first])) {
            run_alone(engine, turns[first]);
        }
    }
}

bool wd_systems_would_run(const wd_engine *engine) {
    for (size_t i = 0; i < engine->game->systems.count; i++) {
        const wd_system *system = engine->game->systems.items[i];
        if (wd_system_has_work(system) && is_enabled(engine, system)) {
            return true;
        }
    }
    return false;
}

bool wd_method_systems(wd_call *call) {
    const wd_game *game = call->engine->game;
    wd_buffer *out = call->out;
    wd_pack_array(out, game->systems.count);
    for (size_t i = 0; i < game->systems.count; i++) {
        const wd_system *system = game->systems.items[i];
        wd_pack_map(out, 14);
        wd_pack_text(wd_pack_key(out, "name"), system->def.name);
        wd_pack_array(wd_pack_key(out, "after"), system->def.after_count);
        for (size_t k = 0; k < system->def.after_count; k++) {
            wd_pack_text(out, system->def.after[k]);
        }
        wd_pack_uint(wd_pack_key(out, "cut"), system->cut);
        if (wd_system_has_work(system)) {
            wd_pack_uint(wd_pack_key(out, "stage"), system->stage);
        } else {
            wd_pack_nil(wd_pack_key(out, "stage"));
        }
        wd_pack_bool(wd_pack_key(out, "parallel"), system->def.parallel.each != NULL);
        wd_pack_uint(wd_pack_key(out, "threads"), system->threads);
        wd_pack_bool(wd_pack_key(out, "enabled"), is_enabled(call->engine, system));
        wd_pack_uint(wd_pack_key(out, "runs"), system->runs);
        wd_pack_f64(wd_pack_key(out, "last_us"), (double)system->last_ns / 1e3);
        wd_pack_f64(wd_pack_key(out, "mean_us"),
                    (double)system->total_ns / 1e3 / (double)WD_MAX(system->runs, 1));
        wd_pack_f64(wd_pack_key(out, "max_us"), (double)system->longest_ns / 1e3);
        wd_pack_uint(wd_pack_key(out, "errors"), system->errors);
        wd_pack_text(wd_pack_key(out, "last_error"), system->last_error);
        wd_pack_bool(wd_pack_key(out, "compiled"), !system->not_compiled);
    }
    return true;
}

bool wd_method_profile(wd_call *call) {
    const wd_game *game = call->engine->game;
    double seconds = 0;
    if (!wd_call_amount(call, wd_call_option(call, "seconds"), "seconds", &seconds) ||
        !WD_WITHIN(&call->engine->state.limits, profile_seconds, seconds, WD_TOO_LARGE,
                   "the length of a profile", call->error)) {
        return false;
    }
    if (!game->profiler) {
        return wd_fail(call->error, WD_NOT_FOUND, "this world has no game to profile");
    }
    game->profiler(game->profiler_context, seconds, call->out);
    return true;
}

bool wd_method_enable_system(wd_call *call) {
    wd_engine *engine = call->engine;
    wd_bytes name;
    bool on = false;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the system", &name) ||
        !wd_call_bool(call, &call->args.ptr[1], "on", &on)) {
        return false;
    }
    wd_system *system = wd_names_find(&engine->game->system_names, name);
    if (!system) {
        return wd_fail_unknown(call->error, "system", name, &engine->game->system_names);
    }
    if (on) {
        system->overruns = 0;
        wd_records_remove(&engine->state.records, WD_NAMESPACE_DISABLED_SYSTEMS, name);
    } else {
        wd_records_put(&engine->state.records,
                       &(wd_entry_def){.space = WD_NAMESPACE_DISABLED_SYSTEMS, .key = name});
    }
    return wd_call_done(call);
}
