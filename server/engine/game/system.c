#include "game/system.h"

#include "methods/preparing.h"

enum { MOST_OVERRUNS = 3 };

bool wd_system_compile(wd_runtime *runtime, wd_system *system, wd_error *error) {
    wd_bytes query = system->def.query;
    bool has_query = query.size > 1 || (query.size == 1 && *(const uint8_t *)query.data != 0xc0);
    if (system->prepared ? system->prepared->schema_version == runtime->state->schema->version
                         : !has_query) {
        return true;
    }
    wd_prepared_query *fresh = wd_prepared_query_unpack(runtime->state, query, error);
    if (fresh) {
        wd_prepared_query_free(system->prepared);
        system->prepared = fresh;
    }
    return fresh || wd_fail_at(system->def.source, error);
}

void wd_system_release(wd_system *system) {
    wd_prepared_query_free(system->prepared);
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

bool wd_system_note_failure(wd_runtime *runtime, wd_system *system, const wd_error *error) {
    system->errors++;
    system->overruns = runtime->overran ? system->overruns + 1 : 0;
    /* A system that fails in every tick is logged ever more rarely. */
    if (replace_text(&system->last_error, error->message) ||
        (system->errors & (system->errors - 1)) == 0) {
        wd_runtime_report(runtime, "the system", system->def.name, error);
    } else {
        runtime->state->counters.script_errors += error->code != WD_REJECTED;
    }
    if (system->overruns == MOST_OVERRUNS) {
        wd_log_printf(
            runtime->state, WD_LOG_ERROR,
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

bool wd_system_prepare(wd_runtime *runtime, wd_system *system, wd_error *error) {
    pardon_the_written(runtime->state->world, system);
    return wd_system_compile(runtime, system, error);
}

wd_filter wd_system_filter(const wd_system *system) {
    wd_filter filter = system->prepared ? system->prepared->filter : (wd_filter){0};
    filter.skip = system->skipped.items;
    filter.skip_count = system->skipped.count;
    return filter;
}

bool wd_system_blame(wd_runtime *runtime, wd_system *system, wd_entity culprit,
                     const wd_error *error) {
    if (!wd_system_note_failure(runtime, system, error) || !culprit || !system->prepared) {
        return false;
    }
    wd_vector_push(&system->skipped, culprit);
    wd_vector_push(&system->culprits, (wd_culprit){wd_world_mark(runtime->state->world),
                                                   shape_of(runtime->state->world, culprit, NULL)});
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
static bool attempt(wd_runtime *runtime, wd_system *system) {
    wd_filter filter = wd_system_filter(system);
    double tick_seconds = runtime->state->moment.dt_seconds;
    wd_system_run run = {.dt_seconds = wd_runtime_period_seconds(runtime, system->def.every_ticks),
                         .filter = system->prepared ? &filter : NULL};
    wd_error error;
    runtime->overran = false;
    runtime->state->moment.dt_seconds = run.dt_seconds;
    wd_state_begin(runtime->state);
    bool ok = wd_state_end(runtime->state, system->def.run(system->def.context, &run, &error));
    runtime->state->moment.dt_seconds = tick_seconds;
    if (replace_text(&system->not_compiled, run.not_compiled)) {
        wd_log_printf(runtime->state, WD_LOG_WARN,
                      "the system %s is not compiled, and so runs slowly: %s", system->def.name,
                      run.not_compiled);
    }
    if (ok) {
        system->overruns = 0;
        return false;
    }
    return wd_system_blame(runtime, system, run.culprit, &error);
}

bool wd_system_is_enabled(const wd_runtime *runtime, const wd_system *system) {
    return !wd_system_has_overrun(system) &&
           !wd_records_get(&runtime->state->records, WD_NAMESPACE_DISABLED_SYSTEMS,
                           wd_bytes_of(system->def.name));
}

bool wd_system_is_due(const wd_runtime *runtime, const wd_system *system) {
    return runtime->state->clock.full_ticks % system->def.every_ticks == 0 &&
           wd_system_is_enabled(runtime, system);
}

void wd_system_note_run(wd_system *system, uint64_t duration_ns) {
    system->last_ns = duration_ns;
    system->longest_ns = WD_MAX(system->longest_ns, duration_ns);
    system->total_ns += duration_ns;
    system->runs++;
}

void wd_system_run_whole(wd_runtime *runtime, wd_system *system) {
    for (int reruns = 0; attempt(runtime, system) && reruns < WD_MOST_RERUNS;) {
        reruns++;
    }
}
