#include "clock.h"
#include "hosting/hosted_state.h"
#include "hosting/member.h"
#include "log.h"
#include "script/script.h"

#define RETRY_NS WD_SECOND_NS

static const wd_limits *limits_of(const wd_hosted *world) {
    return &world->def.grounds->config->limits;
}

static void tell(const wd_hosted *world, wd_milestone milestone, const wd_error *error) {
    world->def.grounds->tell(world->def.listing, milestone, error);
}

static void tell_once(const wd_hosted *world, wd_milestone milestone, bool *told) {
    if (!*told) {
        *told = true;
        tell(world, milestone, NULL);
    }
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_hosted *world = context;
    world->files = world->files ? world->files : wd_game_take_files(world->game);
    return wd_script_load_files(world->trial_files ? world->trial_files : world->files, runtime,
                                game, error);
}

void wd_hosted_adopt_files(wd_hosted *world, wd_game_files *files) {
    wd_game_files *own = world->files ? world->files : wd_game_take_files(world->game);
    world->files = wd_game_files_retain(files);
    wd_game_files_release(own);
}

wd_engine_def wd_hosted_engine_def(wd_hosted *world) {
    const wd_grounds *grounds = world->def.grounds;
    wd_engine_def def = wd_games_engine_def(grounds->config, wd_hosted_name(world), world->game);
    def.host.context = world;
    def.host.load_game = world->game ? load_game : NULL;
    def.host.pool = wd_workers_pool(grounds->workers);
    return def;
}

static uint64_t timeline_of(const wd_hosted *world) {
    const wd_lease *lease = world->def.grounds->lease;
    return lease ? wd_database_timeline(wd_lease_database(lease)) : 0;
}

static void load(wd_hosted *world) {
    wd_engine_def def = wd_hosted_engine_def(world);
    def.read_only = world->degraded;
    world->engine = wd_engine_create(&def);
    world->state = WD_HOSTED_LOADING;
    world->timeline = timeline_of(world);
    wd_store_job_load(&world->job, world->engine);
}

static void make_new(wd_hosted *world) {
    const wd_wish *wish = &world->def.wish;
    wd_engine_def def = wd_hosted_engine_def(world);
    def.origin = world->def.source.world ? WD_FORKED : WD_OWN;
    def.temporary = wish->temporary;
    def.args = wd_buffer_bytes(&wish->args);
    def.own_tick_rate_hz = wish->tick_rate_hz;
    def.stays_paused = wish->paused;
    world->timeline = timeline_of(world);
    world->engine = wd_engine_create(&def);
    wd_store_job_copy(&world->job, world->engine, world->def.source);
}

wd_hosted *wd_hosted_create(const wd_hosted_def *def) {
    wd_hosted *world = WD_NEW(wd_hosted);
    world->def = *def;
    world->held_back = def->is_stored && !def->is_latecomer;
    world->told_loaded = !world->held_back;
    world->game = def->wish.game;
    world->overdue_ns = WD_NEVER;
    return world;
}

void wd_hosted_open(wd_hosted *world, uv_loop_t *loop, wd_mailbox *mailbox) {
    wd_depot *depot = world->def.grounds->depot;
    const char *name = wd_hosted_name(world);
    wd_tenure tenure = {world->def.lease, world->def.wish.game ? world->def.wish.game->name : NULL};
    world->mailbox = mailbox;
    world->metrics = wd_metrics_add_world(world->def.grounds->metrics, name);
    world->job = (wd_store_job){
        .loop = loop,
        .depot = depot,
        .tenure = tenure,
        .name = name,
        .store = world->def.wish.temporary ? NULL : wd_depot_store(depot, name, tenure),
        .is_new = !world->def.is_stored && !world->def.wish.temporary,
        .due_ns = &world->due_ns,
    };
    if (world->def.is_stored) {
        load(world);
    } else {
        make_new(world);
    }
}

void wd_hosted_destroy(wd_hosted *world) {
    WD_CHECK(world->state == WD_HOSTED_ENDED && !world->engine);
    wd_wish_free(&world->def.wish);
    wd_game_return_files(world->game, world->files);
    wd_vector_free(&world->early_mail);
    free(world);
}

/* A failure then ends the world, and whoever runs it reports that. */
static bool is_on_last_try(const wd_hosted *world) {
    return world->stopping || world->erasure == WD_DISMISSED ||
           (!world->started && (world->def.is_essential || !world->def.is_stored));
}

static void drop_engine(wd_hosted *world) {
    wd_engine_destroy(world->engine);
    world->engine = NULL;
    world->engine_number++;
    world->commit = NULL;
}

static void end(wd_hosted *world) {
    wd_error error = world->failure;
    if (error.code != WD_OK && (world->def.is_stored || world->started)) {
        wd_fail_from(&error, error.code, &world->failure, "cannot %s the world %s: %s",
                     world->started ? "save" : "open", wd_hosted_name(world),
                     world->failure.message);
    }
    bool stuck = world->engine || world->job.state != WD_JOB_IDLE;
    if (!stuck) {
        wd_store_job_close(&world->job);
    }
    world->state = WD_HOSTED_ENDED;
    wd_metrics_remove_world(world->metrics);
    world->metrics = NULL;
    /* One that never opened in this run, and was passed over for that, has nothing to lose. */
    bool harmless = world->erasure >= WD_WAS_ERASED || (world->told_settled && !world->started);
    tell(world, stuck ? WD_STUCK : WD_ENDED,
         error.code != WD_OK && (stuck || !harmless) ? &error : NULL);
}

static void note_failure(wd_hosted *world, const char *consequence, const wd_error *error) {
    if (!is_on_last_try(world)) {
        if (strcmp(world->failure.message, error->message) != 0) {
            wd_log(WD_LOG_ERROR, wd_hosted_name(world), "%s: %s", consequence, error->message);
        }
        tell_once(world, WD_LOADED, &world->told_loaded);
        tell_once(world, WD_SETTLED, &world->told_settled);
    }
    world->degraded = true;
    world->failure = *error;
    world->retry_ns = wd_clock_monotonic_ns() + RETRY_NS;
}

void wd_hosted_retire(wd_hosted *world) {
    world->state = WD_HOSTED_RETIRING;
    world->retired_ns = wd_clock_monotonic_ns();
    wd_hosted_touch(world);
}

static void abandon(wd_hosted *world, const char *consequence, const wd_error *error) {
    note_failure(world, consequence, error);
    wd_engine_abandon(world->engine, error->message);
    wd_hosted_retire(world);
}

void wd_hosted_abandon(wd_hosted *world, const wd_error *error) {
    abandon(world, "a commit failed, so the world reopens from the store", error);
}

static void note_success(wd_hosted *world) {
    if (world->degraded) {
        wd_log(WD_LOG_INFO, wd_hosted_name(world), "the store takes commits again");
    }
    world->started = true;
    world->degraded = false;
    world->failure = (wd_error){0};
    tell_once(world, WD_SETTLED, &world->told_settled);
}

/* If the daemon lacks the stored game, the engine refuses to start, and names it. */
static void give_stored_game(wd_hosted *world) {
    const char *name = wd_engine_stored_game(world->engine);
    const wd_game_folder *game =
        name ? wd_games_named(world->def.grounds->games, wd_bytes_of(name)) : NULL;
    if (game && world->job.kind == WD_JOB_LOAD) {
        world->game = game;
        wd_engine_def def = wd_hosted_engine_def(world);
        wd_engine_set_game(world->engine, def.game_name, &def.host);
    }
}

/* Its next try gets the version that a reload has brought since or, if no other world runs the
 * game, the files as they are by then. */
static void give_up_files(wd_hosted *world) {
    if (world->files && world->def.is_stored) {
        wd_game_stop_keeping_files(world->game);
    }
    wd_game_return_files(world->game, world->files);
    world->files = NULL;
}

static bool start(wd_hosted *world) {
    give_stored_game(world);
    world->is_unfit = !wd_engine_start(world->engine, wd_clock_now(), &world->job.error);
    if (world->is_unfit) {
        give_up_files(world);
        /* A game that does not fit is for the operator to mend before any world is migrated. */
        world->def.is_essential |= !world->told_loaded;
        return false;
    }
    world->state = WD_HOSTED_RUNNING;
    tell_once(world, WD_LOADED, &world->told_loaded);
    if (world->def.wish.temporary) {
        note_success(world);
    }
    return true;
}

static void finish_load(wd_hosted *world) {
    if (world->job.successor) {
        wd_engine_destroy(world->engine);
        world->engine = world->job.successor;
        world->job.successor = NULL;
    }
    if (world->job.succeeded && !world->stopping && start(world)) {
        return;
    }
    if (!world->job.succeeded || !world->stopping) {
        note_failure(world, "cannot open, and will keep trying", &world->job.error);
    }
    drop_engine(world);
    world->state = WD_HOSTED_RESTING;
}

static void finish_commit(wd_hosted *world) {
    if (world->job.succeeded) {
        world->commit = NULL;
        wd_engine_commit_done(world->engine);
        wd_engine_note_space(world->engine, world->job.store->is_short_of_space);
        note_success(world);
    } else if (world->job.needs_snapshot && !world->commit->snapshot) {
        world->commit = NULL;
        wd_engine_redo_commit_as_snapshot(world->engine);
    } else if (world->degraded && !world->stopping && !world->job.is_fenced_out) {
        note_failure(world, "for reads only, until the store takes commits", &world->job.error);
    } else {
        /* A world that could be read opens for reads, so that an admin can make room. */
        world->def.is_essential &= world->job.sequence == 0;
        wd_hosted_abandon(world, &world->job.error);
    }
}

static void finish_erasing(wd_hosted *world, const wd_error *error) {
    world->erasure = error ? WD_KEPT : WD_WAS_ERASED;
    if (!error) {
        /* Before the answer, so that a world made next finds the game unused. */
        wd_game_return_files(world->game, world->files);
        world->files = NULL;
    }
    tell(world, WD_ERASED, error);
}

static void finish_job(wd_hosted *world) {
    world->job.state = WD_JOB_IDLE;
    world->overdue_ns = WD_NEVER;
    if (world->job.kind == WD_JOB_ERASE) {
        finish_erasing(world, world->job.succeeded ? NULL : &world->job.error);
    } else if (world->state == WD_HOSTED_LOADING) {
        finish_load(world);
    } else if (world->state == WD_HOSTED_RUNNING && world->succession.errand) {
        wd_succession_go_on(world);
    } else if (world->state == WD_HOSTED_RUNNING) {
        finish_commit(world);
    }
}

static uint64_t stall_deadline_ns(const wd_hosted *world, uint64_t began_ns) {
    return began_ns + limits_of(world)->commit_stall_seconds * WD_SECOND_NS;
}

static bool has_stalled(const wd_hosted *world, uint64_t began_ns, const char *what,
                        wd_error *error) {
    return wd_clock_monotonic_ns() >= stall_deadline_ns(world, began_ns) &&
           !wd_fail_limit(error, WD_STORAGE_ERROR, "commit_stall_seconds",
                          "the store has not finished %s in %" PRIu64 " s", what,
                          limits_of(world)->commit_stall_seconds);
}

/* Reading may take any time, and so may a commit that no write waits for, except that neither must
 * keep the daemon from stopping. */
static uint64_t watch_job(wd_hosted *world) {
    bool is_commit = world->job.kind == WD_JOB_COMMIT;
    wd_error error;
    bool daemon_waits = world->stopping && !world->is_outlived;
    if (world->job.state != WD_JOB_RUNNING || (!daemon_waits && (world->degraded || !is_commit))) {
        return WD_NEVER;
    }
    if (!has_stalled(world, world->job.began_ns, is_commit ? "a commit" : "loading", &error)) {
        return stall_deadline_ns(world, world->job.began_ns);
    }
    if (world->state == WD_HOSTED_RUNNING) {
        wd_hosted_abandon(world, &error);
    } else {
        world->failure = error;
        end(world);
    }
    return WD_NEVER;
}

void wd_hosted_write(wd_hosted *world, const wd_commit *commit, const wd_commit *next) {
    wd_store_job_commit(&world->job, commit, next);
    world->overdue_ns = world->job.began_ns + limits_of(world)->commit_lag_seconds * WD_SECOND_NS;
}

static uint64_t save(wd_hosted *world, uint64_t now_ns) {
    if (!world->commit && !world->succession.errand) {
        world->commit = wd_engine_take_commit(world->engine);
        world->retry_ns = 0;
    }
    if (world->commit && world->job.state == WD_JOB_IDLE) {
        if (now_ns < world->retry_ns && !world->stopping) {
            return world->retry_ns;
        }
        wd_hosted_write(world, world->commit, NULL);
    }
    return watch_job(world);
}

static uint64_t run(wd_hosted *world) {
    if (world->held_back) {
        if (world->stopping) {
            wd_hosted_retire(world);
        }
        return WD_NEVER;
    }
    if (!world->stopping && world->def.wish.temporary && !wd_hosted_holds_lease(world)) {
        return wd_clock_monotonic_ns() + RETRY_NS / 10;
    }
    if (world->stopping && !world->succession.errand) {
        (world->is_outlived ? wd_engine_leave : wd_engine_stop)(world->engine);
    }
    wd_now now = wd_clock_now();
    uint64_t tick_ns = wd_engine_advance(world->engine, now);
    wd_errands_take(world);
    wd_succession_take_answer(world);
    uint64_t store_ns = save(world, now.monotonic_ns);
    if (world->state == WD_HOSTED_RUNNING && world->stopping && !world->commit &&
        wd_engine_stopped(world->engine)) {
        wd_hosted_retire(world);
    }
    return WD_MIN(tick_ns, store_ns);
}

static void replace_engine(wd_hosted *world) {
    wd_engine *heir = wd_succession_end(world);
    drop_engine(world);
    if (heir && world->erasure != WD_DISMISSED) {
        world->engine = heir;
        world->state = WD_HOSTED_RUNNING;
        wd_engine_commit_done(heir);
        wd_hosted_touch(world);
        return;
    }
    wd_engine_destroy(heir);
    if (is_on_last_try(world)) {
        end(world);
    } else {
        load(world);
    }
}

/* The engine stays for as long as a connection has a session in it, one of its errands is out, or
 * the store reads from it. Only a daemon that is about to exit may leave it behind. An heir does
 * not wait for mail. */
static uint64_t retire(wd_hosted *world) {
    bool is_leaving =
        (world->stopping && !world->is_outlived) || (world->def.is_essential && !world->started);
    wd_errands_settle_mail(world);
    if (world->session_count) {
        return WD_NEVER;
    }
    bool has_heir =
        world->succession.heir && !world->succession.errand && world->erasure == WD_KEPT;
    size_t awaited_trips = world->trip_count - (has_heir ? world->mail_trip_count : 0);
    if (world->job.state == WD_JOB_IDLE && awaited_trips == 0) {
        replace_engine(world);
    } else if (is_leaving &&
               (world->job.state != WD_JOB_IDLE ||
                has_stalled(world, world->retired_ns, "an errand", &world->failure))) {
        end(world);
    } else if (is_leaving) {
        return stall_deadline_ns(world, world->retired_ns);
    }
    return WD_NEVER;
}

static uint64_t rest(wd_hosted *world) {
    if (is_on_last_try(world)) {
        end(world);
    } else if (wd_clock_monotonic_ns() >= world->retry_ns) {
        load(world);
    } else {
        return world->retry_ns;
    }
    return WD_NEVER;
}

/* The world stands still meanwhile, so that it can go on if this fails. */
static uint64_t erase(wd_hosted *world) {
    wd_error error;
    if (world->erasure != WD_TO_ERASE) {
        return world->erasure == WD_ERASING ? watch_job(world) : WD_NEVER;
    }
    if (world->job.state == WD_JOB_IDLE) {
        world->erasure = WD_ERASING;
        wd_store_job_erase(&world->job);
    } else if (has_stalled(world, world->job.began_ns, "its last job", &error)) {
        finish_erasing(world, &error);
    } else {
        return stall_deadline_ns(world, world->job.began_ns);
    }
    return 0;
}

static uint64_t step(wd_hosted *world) {
    if (world->job.state == WD_JOB_FINISHED) {
        finish_job(world);
    }
    if (world->erasure != WD_KEPT && world->erasure != WD_DISMISSED) {
        return erase(world);
    }
    switch (world->state) {
    case WD_HOSTED_LOADING: return watch_job(world);
    case WD_HOSTED_RUNNING: return run(world);
    case WD_HOSTED_RETIRING: return retire(world);
    default: return rest(world);
    }
}

static void post_metrics(wd_hosted *world) {
    uint64_t now_ns = wd_clock_monotonic_ns(), overdue_ns = world->overdue_ns;
    wd_engine *engine = world->state == WD_HOSTED_RUNNING ? world->engine : NULL;
    bool is_healthy = engine && !wd_hosted_trouble(world, now_ns);
    uint64_t due_ns = wd_metrics_post(world->metrics, engine, is_healthy, now_ns);
    due_ns = is_healthy ? WD_MIN(due_ns, overdue_ns) : due_ns;
    world->due_ns = WD_MIN(world->due_ns, due_ns);
}

static uint64_t lease_ends_ns(const wd_hosted *world) {
    const wd_lease *lease = world->def.grounds->lease;
    return lease ? wd_lease_ends_ns(lease, world->def.node) : WD_NEVER;
}

bool wd_hosted_holds_lease(const wd_hosted *world) {
    return !world->def.grounds->lease || wd_clock_monotonic_ns() < lease_ends_ns(world);
}

/* Another node may have the world by now, so even what is ready to be sent is not. A temporary one
 * only stands still, since this is its one copy and the lease may yet be renewed. */
static void mind_lease(wd_hosted *world) {
    wd_error error;
    if (world->state != WD_HOSTED_RUNNING) {
        return;
    }
    if (!world->def.wish.temporary && world->timeline != timeline_of(world)) {
        wd_fail(&error, WD_STORAGE_ERROR, "the database has failed over");
        abandon(world, "the world reopens", &error);
        return;
    }
    if (wd_hosted_holds_lease(world)) {
        world->due_ns = WD_MIN(world->due_ns, lease_ends_ns(world));
        return;
    }
    wd_lease_refuse(&error);
    wd_engine_withhold_output(world->engine);
    if (world->def.wish.temporary) {
        wd_engine_close_sessions(world->engine, "reopening", error.message);
    } else {
        abandon(world, "the world closes", &error);
    }
}

/* The process may freeze at any point, so the lease is looked at both before and after the work. */
void wd_hosted_advance(wd_hosted *world) {
    world->due_ns = WD_NEVER;
    if (world->state != WD_HOSTED_ENDED) {
        mind_lease(world);
        uint64_t due_ns = step(world);
        world->due_ns = WD_MIN(world->due_ns, due_ns);
        mind_lease(world);
        wd_errands_settle_mail(world);
    }
    wd_member_go_on(world);
    if (world->metrics) {
        post_metrics(world);
    }
}
