#include "native/module_state.h"
#include "protocol/pack.h"

static bool run_plainly(const wd_native_system *system, wd_module_fn *fn, wd_error *error) {
    wd_native_call call;
    wd_native_begin(&call, system->module, system->def.context, NULL);
    return wd_native_end(&call, !fn || fn(&call.told, &call.error), error);
}

static bool load(void *context, const wd_filter *filter, wd_error *error) {
    (void)filter;
    const wd_native_system *system = context;
    return run_plainly(system, system->def.load, error);
}

static bool destroy(void *context, wd_error *error) {
    const wd_native_system *system = context;
    return run_plainly(system, system->def.destroy, error);
}

/* After a failure the iteration is left to the engine's undo, which drops what it has queued. */
static bool run(void *context, wd_system_run *turn, wd_error *error) {
    const wd_native_system *system = context;
    if (!system->def.each) {
        return run_plainly(system, system->def.run, error);
    }
    wd_world *world = wd_runtime_world(system->module->runtime);
    wd_iter *iter = wd_iter_begin_filter(world, turn->filter);
    wd_native_call call;
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        wd_native_begin(&call, system->module, system->def.context, NULL);
        if (!wd_native_end(&call, system->def.each(&call.told, iter, batch, &call.error), error)) {
            turn->culprit = call.told.culprit;
            return false;
        }
    }
    return wd_iter_end(iter, error) ||
           wd_fail_from(error, WD_SCRIPT_ERROR, error, "%s: a queued change failed: %s",
                        system->module->file, error->message);
}

static bool check_shape(const wd_module_system_def *def, wd_error *error) {
    const char *name = def->name ? def->name : "";
    bool iterates = def->each || def->parallel;
    if (!!def->each + !!def->parallel + !!def->run > 1 ||
        iterates != (def->all || def->any || def->none)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "the system %s needs each or parallel with a query, or run without", name);
    }
    return def->parallel || !(def->reads || def->writes || def->queues) ||
           wd_fail(error, WD_BAD_REQUEST,
                   "the system %s has reads, writes or queues, which go with parallel", name);
}

bool wd_module_system(wd_module *module, const wd_module_system_def *def, wd_error *error) {
    if (!wd_module_check_declaring(module, error) || !check_shape(def, error)) {
        return false;
    }
    wd_buffer query = {0};
    if (def->each || def->parallel) {
        wd_pack_map(&query, 3);
        wd_native_pack_terms(&(wd_search){.all = def->all, .any = def->any, .none = def->none},
                             &query);
    }
    wd_game_system system = {
        .source = module->file,
        .name = def->name,
        .after = def->after,
        .after_count = wd_native_count_names(def->after),
        .query = wd_buffer_bytes(&query),
        .every_ticks = def->every_ticks,
        .context = wd_arena_copy(&module->arena, &(wd_native_system){module, *def},
                                 sizeof(wd_native_system)),
        .load = load,
        .destroy = destroy,
        .run = def->each || def->run ? run : NULL,
        .parallel = {def->parallel ? wd_native_run_chunk : NULL,
                     {def->reads, wd_native_count_names(def->reads)},
                     {def->writes, wd_native_count_names(def->writes)},
                     def->queues},
    };
    bool ok = wd_game_add_system(module->game, &system, error);
    wd_buffer_free(&query);
    return ok;
}
