/* A parallel system goes in the earliest stage at which it sees and does just what it would if the
 * systems ran one by one in tick order. The plan depends only on the declarations. */
#include "game/stages.h"

#include "base/random.h"
#include "game/system.h"

static bool share_a_name(wd_name_list a, wd_name_list b) {
    for (size_t i = 0; i < a.count; i++) {
        for (size_t k = 0; k < b.count; k++) {
            if (strcmp(a.items[i], b.items[k]) == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool must_follow(const wd_game_system *later, const wd_game_system *earlier) {
    return share_a_name((wd_name_list){later->after, later->after_count},
                        (wd_name_list){&earlier->name, 1}) ||
           share_a_name(later->parallel.reads, earlier->parallel.writes) ||
           share_a_name(later->parallel.writes, earlier->parallel.writes) ||
           share_a_name(later->parallel.writes, earlier->parallel.reads);
}

static size_t number_stages(const wd_game *game) {
    size_t stages = 0, first_open = 0, first_rival = 0;
    for (size_t i = 0; i < game->systems.count; i++) {
        wd_system *system = game->systems.items[i];
        bool is_alone = system->def.run || system->def.watch;
        system->stage = is_alone ? stages : first_open;
        for (size_t k = first_rival; !is_alone && k < i; k++) {
            const wd_system *rival = game->systems.items[k];
            if (must_follow(&system->def, &rival->def)) {
                system->stage = WD_MAX(system->stage, rival->stage + wd_system_has_work(rival));
            }
        }
        /* No earlier system may see what it queues, and every later one must. */
        if (system->def.parallel.queues && stages) {
            system->stage = WD_MAX(system->stage, stages - 1);
        }
        stages = WD_MAX(stages, system->stage + wd_system_has_work(system));
        if (is_alone || system->def.parallel.queues) {
            first_open = stages;
            first_rival = i + 1;
        }
    }
    return stages;
}

static const wd_registration *const *look_up(wd_runtime *runtime, wd_name_list names,
                                             wd_error *error) {
    const wd_registration **found =
        WD_ARENA_NEW(&runtime->state->scratch, const wd_registration *, names.count + 1);
    for (size_t i = 0; i < names.count; i++) {
        found[i] = wd_schema_by_name(runtime->state->schema, wd_bytes_of(names.items[i]), error);
        if (!found[i]) {
            return NULL;
        }
    }
    return found;
}

/* Each time afresh, as a component that the game does not declare may change under it. */
static bool find_access(wd_runtime *runtime, const wd_system *system, wd_access *access,
                        wd_error *error) {
    const wd_game_parallel *def = &system->def.parallel;
    *access = (wd_access){
        .read_count = def->reads.count, .write_count = def->writes.count, .queues = def->queues};
    access->reads = look_up(runtime, def->reads, error);
    access->writes = access->reads ? look_up(runtime, def->writes, error) : NULL;
    return (access->writes && wd_access_check(access, error)) ||
           wd_fail_from(error, error->code, error, "%s: the system %s: %s", system->def.source,
                        system->def.name, error->message);
}

bool wd_stages_plan(wd_runtime *runtime, wd_error *error) {
    wd_game *game = runtime->game;
    size_t stages = number_stages(game);
    game->turns.count = 0;
    for (size_t stage = 0; stage < stages; stage++) {
        for (size_t i = 0; i < game->systems.count; i++) {
            wd_system *system = game->systems.items[i];
            if (system->stage == stage && wd_system_has_work(system)) {
                wd_vector_push(&game->turns, system);
            }
        }
    }
    wd_access access;
    for (size_t i = 0; i < game->turns.count; i++) {
        if (!find_access(runtime, game->turns.items[i], &access, error)) {
            return false;
        }
    }
    return true;
}

static bool run_batch(void *context, wd_job *job, const wd_batch *batch, wd_entity *culprit,
                      wd_error *error) {
    const wd_system *system = context;
    return system->def.parallel.each(system->def.context, job, batch, culprit, error);
}

/* It draws nothing from the world's generator, so it is the same in whatever stage. */
static uint64_t seed_of(const wd_runtime *runtime, const wd_system *system) {
    uint64_t seed = wd_random_at(~runtime->state->random, runtime->state->clock.full_ticks);
    for (const char *letter = system->def.name; *letter; letter++) {
        seed = wd_random_at(seed, (uint8_t)*letter);
    }
    return seed;
}

static bool prepare(wd_runtime *runtime, wd_system *system, wd_parallel_for *pass) {
    *pass = (wd_parallel_for){.seed = seed_of(runtime, system),
                              .context = system,
                              .each = run_batch,
                              .batch_ns = system->batch_ns};
    if (!wd_system_prepare(runtime, system, &pass->error) ||
        !find_access(runtime, system, &pass->access, &pass->error)) {
        wd_system_note_failure(runtime, system, &pass->error);
        wd_system_note_run(system, 0);
        return false;
    }
    pass->filter = wd_system_filter(system);
    return true;
}

/* Returns whether it should be run again. */
static bool report(wd_runtime *runtime, wd_parallel_for *pass) {
    wd_system *system = pass->context;
    wd_game_word_failure(system->def.source, pass->culprit, &pass->error);
    return wd_system_blame(runtime, system, pass->culprit, &pass->error);
}

static void finish(wd_runtime *runtime, wd_parallel_for *pass) {
    wd_system *system = pass->context;
    for (int reruns = 0; pass->failed; reruns++) {
        if (!report(runtime, pass) || reruns == WD_MOST_RERUNS) {
            return;
        }
        pass->filter = wd_system_filter(system);
        wd_parallel_run(runtime->game->parallel, pass, 1);
    }
    if (pass->access.queues) {
        wd_parallel_apply(runtime->game->parallel, pass);
    }
    if (pass->failed) {
        report(runtime, pass);
    }
}

/* The time that they took together is shared out by their work, so that the systems' times still
 * add up to the tick's. */
static void run_together(wd_runtime *runtime, wd_parallel_for *passes, size_t count) {
    uint64_t start_ns = wd_state_stopwatch_ns(runtime->state), work_ns = 0;
    wd_parallel_run(runtime->game->parallel, passes, count);
    uint64_t together_ns = wd_state_stopwatch_ns(runtime->state) - start_ns;
    for (size_t i = 0; i < count; i++) {
        work_ns += passes[i].work_ns;
    }
    for (wd_parallel_for *pass = passes; pass < passes + count; pass++) {
        wd_system *system = pass->context;
        double part = (double)pass->work_ns / (double)WD_MAX(work_ns, 1);
        start_ns = wd_state_stopwatch_ns(runtime->state);
        finish(runtime, pass);
        wd_system_note_run(system, (uint64_t)(part * (double)together_ns) +
                                       wd_state_stopwatch_ns(runtime->state) - start_ns);
        system->batch_ns = pass->batch_ns;
        system->threads = pass->threads;
    }
}

void wd_stage_run(wd_runtime *runtime, wd_system *const *systems, size_t count) {
    wd_game *game = runtime->game;
    if (!game->parallel) {
        game->parallel = wd_parallel_create(
            &(wd_parallel_def){runtime->state->world, runtime->state->host.pool,
                               runtime->state->host.stopwatch_ns, runtime->state->host.context});
    }
    wd_arena_mark start = wd_arena_now(&runtime->state->scratch);
    wd_parallel_for *passes = WD_ARENA_NEW(&runtime->state->scratch, wd_parallel_for, count);
    size_t due = 0;
    runtime->overran = false;
    for (size_t i = 0; i < count; i++) {
        due += wd_system_is_due(runtime, systems[i]) && prepare(runtime, systems[i], &passes[due]);
    }
    if (due) {
        wd_parallel_begin(game->parallel);
        run_together(runtime, passes, due);
        wd_parallel_end(game->parallel);
    }
    wd_arena_rewind(&runtime->state->scratch, start);
}
