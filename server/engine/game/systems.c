#include "game/systems.h"

#include "game/invoke.h"
#include "game/stages.h"
#include "game/system.h"
#include "game/watchers.h"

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

bool wd_systems_install(wd_runtime *runtime, wd_error *error) {
    wd_game *game = runtime->game;
    bool ok = put_in_order(game, error);
    for (size_t i = 0; ok && i < game->systems.count; i++) {
        wd_system *system = game->systems.items[i];
        ok = wd_system_compile(runtime, system, error) &&
             (!system->def.watch || system->prepared ||
              wd_fail(error, WD_BAD_REQUEST, "the watcher %s needs a query", system->def.name));
    }
    return ok && wd_stages_plan(runtime, error);
}

static const wd_filter *filter_of(const wd_system *system) {
    return system->prepared ? &system->prepared->filter : NULL;
}

bool wd_systems_load(wd_runtime *runtime, wd_error *error) {
    for (size_t i = 0; i < runtime->game->systems.count; i++) {
        wd_system *system = runtime->game->systems.items[i];
        wd_state_begin(runtime->state);
        system->is_loaded =
            wd_system_compile(runtime, system, error) &&
            (!system->def.load || system->def.load(system->def.context, filter_of(system), error));
        if (!wd_state_end(runtime->state, system->is_loaded)) {
            wd_systems_destroy(runtime);
            return false;
        }
    }
    return true;
}

void wd_systems_destroy(wd_runtime *runtime) {
    for (size_t i = runtime->game->systems.count; i--;) {
        wd_system *system = runtime->game->systems.items[i];
        wd_error error;
        if (system->is_loaded && system->def.destroy) {
            wd_state_begin(runtime->state);
            if (!wd_state_end(runtime->state, system->def.destroy(system->def.context, &error))) {
                wd_runtime_report(runtime, "destroying the system", system->def.name, &error);
            }
        }
        system->is_loaded = false;
    }
}

static void run_alone(wd_runtime *runtime, wd_system *system) {
    uint64_t start_ns = wd_state_stopwatch_ns(runtime->state);
    wd_error error;
    if (!wd_system_prepare(runtime, system, &error)) {
        wd_system_note_failure(runtime, system, &error);
    } else if (system->def.watch) {
        wd_watcher_run(runtime, system);
    } else {
        wd_system_run_whole(runtime, system);
    }
    wd_system_note_run(system, wd_state_stopwatch_ns(runtime->state) - start_ns);
    system->threads = 1;
}

void wd_systems_run(wd_runtime *runtime) {
    wd_system *const *turns = runtime->game->turns.items;
    for (size_t first = 0, end = 0; first < runtime->game->turns.count; first = end) {
        while (end < runtime->game->turns.count && turns[end]->stage == turns[first]->stage) {
            end++;
        }
        if (turns[first]->def.parallel.each) {
            wd_stage_run(runtime, turns + first, end - first);
        } else if (wd_system_is_due(runtime, turns[first])) {
            run_alone(runtime, turns[first]);
        }
    }
}

bool wd_systems_would_run(const wd_runtime *runtime) {
    for (size_t i = 0; i < runtime->game->systems.count; i++) {
        const wd_system *system = runtime->game->systems.items[i];
        if (wd_system_has_work(system) && wd_system_is_enabled(runtime, system)) {
            return true;
        }
    }
    return false;
}

bool wd_method_systems(wd_runtime *runtime, wd_call *call) {
    const wd_game *game = runtime->game;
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
        wd_pack_bool(wd_pack_key(out, "enabled"), wd_system_is_enabled(runtime, system));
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

bool wd_method_profile(wd_runtime *runtime, wd_call *call) {
    const wd_game *game = runtime->game;
    double seconds = 0;
    if (!wd_call_amount(call, wd_call_option(call, "seconds"), "seconds", &seconds) ||
        !WD_WITHIN(&runtime->state->limits, profile_seconds, seconds, WD_TOO_LARGE,
                   "the length of a profile", call->error)) {
        return false;
    }
    if (!game->profiler) {
        return wd_fail(call->error, WD_NOT_FOUND, "this world has no game to profile");
    }
    game->profiler(game->profiler_context, seconds, call->out);
    return true;
}

bool wd_method_enable_system(wd_runtime *runtime, wd_call *call) {
    wd_bytes name;
    bool on = false;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the system", &name) ||
        !wd_call_bool(call, &call->args.ptr[1], "on", &on)) {
        return false;
    }
    wd_system *system = wd_string_map_find(&runtime->game->system_names, name);
    if (!system) {
        return wd_fail_unknown(call->error, "system", name, &runtime->game->system_names);
    }
    if (on) {
        system->overruns = 0;
        wd_records_remove(&runtime->state->records, WD_NAMESPACE_DISABLED_SYSTEMS, name);
    } else {
        wd_records_put(&runtime->state->records,
                       &(wd_entry_def){.space = WD_NAMESPACE_DISABLED_SYSTEMS, .key = name});
    }
    return wd_call_done(call);
}
