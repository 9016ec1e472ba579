#include "hosting/hosted.h"

#include <stdatomic.h>

#include "base/reader.h"
#include "clock.h"
#include "hosting/store_requests.h"
#include "log.h"

#define RETRY_NS WD_SECOND_NS

struct wd_hosted {
    uint64_t due_ns;
    wd_hosted_states states;
    wd_hosted_def def;
    wd_mailbox *mailbox;
    wd_store_job job;
    wd_world_game game;
    wd_world_metrics *metrics; /* until it has ended */

    wd_engine *engine;
    uint64_t engine_number;      /* how many engines came before this one */
    uint64_t timeline;           /* of a cluster's database, when the engine was loaded */
    const wd_commit *commit;     /* taken from the engine, and not yet on disk */
    wd_replacement *replacement; /* in progress, or NULL */
    wd_engine *next_engine;      /* from a finished replacement, until the old one has retired */

    size_t session_count;
    uint64_t unused_ns; /* with the option while_used: when to drop it if it has no session */
    size_t call_count, mail_call_count;   /* its own that are out; the first includes the second */
    WD_VECTOR(wd_host_call *) early_mail; /* that came while it was loading */
    wd_hosted_step *steps;                /* a queue, whose first is in progress */
    wd_error *step_error;                 /* where that step learns that a replacement failed */

    bool is_unfit;     /* its version of the game refused to open it */
    wd_error failure;  /* the last one, until a commit succeeds */
    uint64_t retry_ns; /* when to load, or to write `commit`, again */
    uint64_t retired_ns;

    /* Other threads read these. */
    atomic_bool degraded;        /* the store failed, and no commit has succeeded since */
    _Atomic uint64_t overdue_ns; /* when the commit in flight will be late */
};

static bool is(const wd_hosted *world, wd_hosted_states any) {
    return world->states & any;
}

static void report(const wd_hosted *world, wd_milestone milestone, const wd_error *error) {
    if (milestone != WD_NO_MILESTONE) {
        world->def.host->report(world->def.entry, milestone, error);
    }
}

static void apply(wd_hosted *world, wd_hosted_event event) {
    report(world, wd_lifecycle_apply(&world->states, event), NULL);
}

static uint64_t lease_ends_ns(const wd_hosted *world) {
    const wd_lease *lease = world->def.host->lease;
    return lease ? wd_lease_ends_ns(lease, world->def.node) : WD_NEVER;
}

static bool holds_lease(const wd_hosted *world) {
    return !world->def.host->lease || wd_clock_monotonic_ns() < lease_ends_ns(world);
}

static const wd_limits *limits_of(const wd_hosted *world) {
    return &world->def.host->config->limits;
}

/* ---- Opening, failing and ending ---- */

static wd_engine_def engine_def(wd_hosted *world) {
    const wd_host_context *host = world->def.host;
    wd_engine_def def =
        wd_games_engine_def(host->config, wd_hosted_name(world), world->game.folder);
    def.host.context = &world->game;
    def.host.load_game = world->game.folder ? wd_world_game_load : NULL;
    def.host.pool = wd_workers_pool(host->workers);
    return def;
}

static uint64_t timeline_of(const wd_hosted *world) {
    const wd_lease *lease = world->def.host->lease;
    return lease ? wd_database_timeline(wd_lease_database(lease)) : 0;
}

static void load(wd_hosted *world) {
    wd_engine_def def = engine_def(world);
    def.read_only = world->degraded;
    world->engine = wd_engine_create(&def);
    apply(world, WD_ON_LOAD);
    world->timeline = timeline_of(world);
    wd_store_job_load(&world->job, world->engine);
}

static void make_new(wd_hosted *world) {
    const wd_admin_args *args = &world->def.args;
    wd_engine_def def = engine_def(world);
    def.origin = world->def.source.world || world->def.source.image ? WD_FORKED : WD_OWN;
    def.temporary = args->temporary;
    def.args = wd_buffer_bytes(&args->game_args);
    def.own_tick_rate_hz = args->tick_rate_hz;
    def.stays_paused = args->paused;
    world->timeline = timeline_of(world);
    world->engine = wd_engine_create(&def);
    wd_store_job_copy(&world->job, world->engine, world->def.source);
}

wd_hosted *wd_hosted_create(const wd_hosted_def *def) {
    wd_hosted *world = WD_NEW(wd_hosted);
    world->def = *def;
    world->states = wd_lifecycle_begin(def->is_stored && !def->opens_late);
    world->game.folder = def->args.game;
    world->overdue_ns = WD_NEVER;
    return world;
}

void wd_hosted_open(wd_hosted *world, uv_loop_t *loop, wd_mailbox *mailbox) {
    wd_backend *backend = world->def.host->backend;
    const char *name = wd_hosted_name(world);
    wd_store_lease lease = {world->def.lease,
                            world->def.args.game ? world->def.args.game->name : NULL};
    world->mailbox = mailbox;
    world->metrics = wd_metrics_add_world(world->def.host->metrics, name);
    world->job = (wd_store_job){
        .loop = loop,
        .backend = backend,
        .lease = lease,
        .name = name,
        .is_temporary = world->def.args.temporary,
        .store = world->def.args.temporary ? NULL : wd_backend_store(backend, name, lease),
        .is_new = !world->def.is_stored && !world->def.args.temporary,
        .due_ns = &world->due_ns,
    };
    if (world->def.is_stored) {
        load(world);
    } else {
        make_new(world);
    }
}

void wd_hosted_destroy(wd_hosted *world) {
    WD_CHECK(is(world, WD_HOSTED_ENDED) && !world->engine);
    wd_admin_args_free(&world->def.args);
    wd_world_game_release(&world->game);
    wd_vector_free(&world->early_mail);
    free(world);
}

/* True if a failure now ends the world, in place of another try. */
static bool is_on_last_try(const wd_hosted *world) {
    return is(world, WD_HOSTED_LEAVING | WD_HOSTED_STOPPING | WD_HOSTED_DISMISSED) ||
           (!is(world, WD_HOSTED_SAVED) && (world->def.is_essential || !world->def.is_stored));
}

static void drop_engine(wd_hosted *world) {
    wd_engine_destroy(world->engine);
    world->engine = NULL;
    world->engine_number++;
    world->commit = NULL;
}

static void end(wd_hosted *world) {
    wd_error error = world->failure;
    if (error.code != WD_OK && (world->def.is_stored || is(world, WD_HOSTED_SAVED))) {
        wd_fail_from(&error, error.code, &world->failure, "cannot %s the world %s: %s",
                     is(world, WD_HOSTED_SAVED) ? "save" : "open", wd_hosted_name(world),
                     world->failure.message);
    }
    bool stuck = world->engine || world->job.state != WD_JOB_IDLE;
    if (!stuck) {
        wd_store_job_close(&world->job);
    }
    wd_milestone ended = wd_lifecycle_apply(&world->states, WD_ON_END);
    wd_metrics_remove_world(world->metrics);
    world->metrics = NULL;
    /* A world that was erased, or never opened in this run, has nothing to lose. */
    bool harmless = is(world, WD_HOSTED_ANY_ERASED | WD_HOSTED_ANY_SKIPPED);
    report(world, stuck ? WD_STUCK : ended,
           error.code != WD_OK && (stuck || !harmless) ? &error : NULL);
}

static void note_failure(wd_hosted *world, const char *consequence, const wd_error *error) {
    if (!is_on_last_try(world)) {
        if (strcmp(world->failure.message, error->message) != 0) {
            wd_log(WD_LOG_ERROR, wd_hosted_name(world), "%s: %s", consequence, error->message);
        }
        apply(world, WD_ON_WILL_RETRY);
    }
    world->degraded = true;
    world->failure = *error;
    world->retry_ns = wd_clock_monotonic_ns() + RETRY_NS;
}

static void retire(wd_hosted *world) {
    apply(world, WD_ON_RETIRE);
    world->retired_ns = wd_clock_monotonic_ns();
    wd_hosted_touch(world);
}

static void abandon(wd_hosted *world, const char *consequence, const wd_error *error) {
    note_failure(world, consequence, error);
    wd_engine_abandon(world->engine, error->message);
    retire(world);
}

void wd_hosted_abandon(wd_hosted *world, const wd_error *error) {
    abandon(world, "a commit failed, so the world reopens from the store", error);
}

static void note_success(wd_hosted *world) {
    if (world->degraded) {
        wd_log(WD_LOG_INFO, wd_hosted_name(world), "the store takes commits again");
    }
    world->degraded = false;
    world->failure = (wd_error){0};
    apply(world, WD_ON_COMMITTED);
}

/* If the daemon lacks the stored game, the engine refuses to start, and names it. */
static void give_stored_game(wd_hosted *world) {
    const char *name = wd_engine_stored_game(world->engine);
    const wd_game_folder *game =
        name ? wd_games_named(world->def.host->games, wd_bytes_of(name)) : NULL;
    if (game && world->job.kind == WD_JOB_LOAD) {
        world->game.folder = game;
        wd_engine_def def = engine_def(world);
        wd_engine_set_game(world->engine, def.game_name, &def.host);
    }
}

/* The next try then gets the version that a reload has brought since or, if no other world runs
 * the game, the files as they are by then. */
static void give_up_files(wd_hosted *world) {
    if (world->game.files && world->def.is_stored) {
        wd_game_stop_keeping_files(world->game.folder);
    }
    wd_world_game_release(&world->game);
}

static bool start(wd_hosted *world) {
    give_stored_game(world);
    world->is_unfit = !wd_engine_start(world->engine, wd_clock_now(), &world->job.error);
    if (world->is_unfit) {
        give_up_files(world);
        /* A game that does not fit is for the operator to mend before any world is migrated. */
        world->def.is_essential |= is(world, WD_HOSTED_AWAITED);
        return false;
    }
    apply(world, WD_ON_ENGINE_STARTED);
    world->unused_ns = wd_clock_monotonic_ns() + limits_of(world)->handshake_seconds * WD_SECOND_NS;
    if (world->def.args.temporary) {
        note_success(world);
    }
    return true;
}

static void finish_load(wd_hosted *world) {
    if (world->job.new_engine) {
        wd_engine_destroy(world->engine);
        world->engine = world->job.new_engine;
        world->job.new_engine = NULL;
    }
    if (world->job.succeeded && is(world, WD_HOSTED_STAYING) && start(world)) {
        return;
    }
    if (!world->job.succeeded || is(world, WD_HOSTED_STAYING)) {
        note_failure(world, "cannot open, and will keep trying", &world->job.error);
    }
    drop_engine(world);
    apply(world, WD_ON_LOAD_FAILED);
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
    } else if (world->degraded && is(world, WD_HOSTED_STAYING) && !world->job.is_fenced_out) {
        note_failure(world, "for reads only, until the store takes commits", &world->job.error);
    } else {
        /* A world that could be read opens for reads, so that an admin can make room. */
        world->def.is_essential &= world->job.sequence == 0;
        wd_hosted_abandon(world, &world->job.error);
    }
}

static void finish_erasing(wd_hosted *world, const wd_error *error) {
    wd_milestone erased =
        wd_lifecycle_apply(&world->states, error ? WD_ON_ERASE_FAILED : WD_ON_ERASED);
    if (!error) {
        /* Before the answer, so that a world made next finds the game unused. */
        wd_world_game_release(&world->game);
    }
    report(world, erased, error);
}

/* ---- The engine's requests ---- */

static void on_completed(void *request, wd_host_call *call) {
    wd_hosted *world = call->from;
    /* Only mail outlives its engine. The next engine sends those letters again. */
    if (call->engine_number == world->engine_number) {
        wd_engine_finish_host_request(world->engine, request, wd_buffer_bytes(&call->result),
                                      call->error.code == WD_OK ? NULL : &call->error);
    }
    world->mail_call_count -= call->request.kind == WD_HOST_REQUEST_MAIL;
    world->call_count--;
    wd_hosted_touch(world);
}

static wd_host_call *create_call(wd_hosted *world, const wd_host_request *request,
                                 wd_host_call_handler *completion) {
    wd_host_call *call =
        wd_host_call_create(request, (wd_completion){world->mailbox, completion, (void *)request});
    call->from = world;
    call->engine_number = world->engine_number;
    world->mail_call_count += request->kind == WD_HOST_REQUEST_MAIL;
    world->call_count++;
    return call;
}

static void serve_points(void *job, wd_host_call *call) {
    wd_points_serve(job, &call->request, &call->result, &call->error);
}

static void after_points(void *job, wd_host_call *call) {
    (void)job;
    wd_host_call_complete(call);
}

static void fail_replacement(wd_hosted *world, const wd_host_request *request,
                             const wd_error *error) {
    if (world->step_error) {
        *world->step_error = *error;
    }
    wd_replacement_destroy(world->replacement);
    world->replacement = NULL;
    wd_engine_finish_host_request(world->engine, request, (wd_bytes){0}, error);
    wd_hosted_touch(world);
}

void wd_hosted_begin_replacement(wd_hosted *world, const wd_host_request *request,
                                 wd_game_files *files, wd_error *step_error) {
    wd_error error;
    world->step_error = step_error;
    world->replacement =
        wd_replacement_begin(&(wd_replacement_def){.engine = world->engine,
                                                   .request = request,
                                                   .engine_def = engine_def(world),
                                                   .job = &world->job,
                                                   .game = &world->game,
                                                   .files = files,
                                                   .in_cluster = world->def.host->lease != NULL,
                                                   .in_group = step_error != NULL},
                             &error);
    if (!world->replacement) {
        fail_replacement(world, request, &error);
    }
}

void wd_hosted_write_replacement(wd_hosted *world, wd_error *step_error) {
    world->step_error = step_error;
    wd_replacement_write_next(world->replacement);
    wd_hosted_touch(world);
}

void wd_hosted_conclude_replacement(wd_hosted *world) {
    unsigned commit_count = wd_replacement_commit_count(world->replacement);
    if (commit_count == 2) {
        world->next_engine = wd_replacement_finish(world->replacement);
        world->replacement = NULL;
        retire(world);
        return;
    }
    wd_error error;
    wd_fail(&error, WD_STORAGE_ERROR, "a restore of all worlds was cut short");
    fail_replacement(world, wd_replacement_request(world->replacement), &error);
    /* The present state is on disk, marked as in doubt. Reopening finds out what was decided. */
    if (commit_count == 1) {
        wd_log(WD_LOG_WARN, wd_hosted_name(world), "%s", error.message);
        wd_engine_abandon(world->engine, error.message);
        retire(world);
    }
}

static void on_mail_checked(void *unused, wd_host_call *call) {
    (void)unused;
    wd_hosted *world = call->from;
    if (world->replacement) {
        wd_replacement_note_mail_check(world->replacement, &call->error);
    }
    world->call_count--;
    wd_hosted_touch(world);
}

static void check_mail(wd_hosted *world) {
    wd_buffer number = {0};
    wd_write_u64(&number, wd_replacement_last_letter(world->replacement));
    wd_host_request request = {.kind = WD_HOST_REQUEST_STEP, .bytes = wd_buffer_bytes(&number)};
    world->def.host->send(world->def.entry, create_call(world, &request, on_mail_checked));
    wd_buffer_free(&number);
}

static void follow_replacement(wd_hosted *world, wd_replacement_action action,
                               const wd_error *error) {
    if (action == WD_REPLACEMENT_CHECK_MAIL) {
        check_mail(world);
    } else if (action == WD_REPLACEMENT_FINISH) {
        wd_hosted_conclude_replacement(world);
    } else if (action != WD_REPLACEMENT_WAIT) {
        fail_replacement(world, wd_replacement_request(world->replacement), error);
    }
    if (action == WD_REPLACEMENT_REOPEN) {
        wd_hosted_abandon(world, error);
    }
}

static void on_drop_answered(void *unused, wd_host_call *call) {
    (void)unused;
    call->from->call_count--;
    wd_hosted_touch(call->from);
}

static uint64_t drop_if_unused(wd_hosted *world, uint64_t now_ns) {
    if (!world->def.args.while_used || world->session_count) {
        return WD_NEVER;
    }
    if (now_ns >= world->unused_ns) {
        wd_host_request request = {.kind = WD_HOST_REQUEST_CLOSE, .world = wd_hosted_name(world)};
        world->def.host->send(world->def.entry, create_call(world, &request, on_drop_answered));
        world->unused_ns = WD_NEVER;
    }
    return world->unused_ns;
}

static void take_requests(wd_hosted *world) {
    for (const wd_host_request *request; (request = wd_engine_take_host_request(world->engine));) {
        if (request->present) {
            wd_hosted_begin_replacement(world, request, NULL, NULL);
        } else if (request->kind == WD_HOST_REQUEST_METHOD &&
                   (request->method == WD_METHOD_history ||
                    request->method == WD_METHOD_drop_label)) {
            wd_host_call_run_blocking(create_call(world, request, on_completed), world->job.loop,
                                      serve_points, after_points, &world->job);
        } else {
            world->def.host->send(world->def.entry, create_call(world, request, on_completed));
        }
    }
}

/* ---- Mail from other worlds, and a group's steps ---- */

static void send_back(const wd_hosted *world, wd_host_call *call) {
    bool never_was =
        !world->def.is_stored && !is(world, WD_HOSTED_SAVED) && is(world, WD_HOSTED_STAYING);
    if (never_was || is(world, WD_HOSTED_ANY_ERASED)) {
        wd_fail_named(&call->error, WD_NOT_FOUND, "world", wd_bytes_of(wd_hosted_name(world)),
                      "there is no world '%s'", wd_hosted_name(world));
    } else {
        wd_fail(&call->error, WD_STORAGE_ERROR, "the world %s is not open", wd_hosted_name(world));
    }
    wd_host_call_complete(call);
}

/* Mail waits only in a world that has no calls of its own out, so that no two wait for each other.
 */
void wd_hosted_deliver(void *context, wd_host_call *call) {
    wd_hosted *world = context;
    if (is(world, WD_HOSTED_LOADING) && !world->degraded) {
        wd_vector_push(&world->early_mail, call);
    } else if (is(world, WD_HOSTED_RUNNING) && !world->degraded && is(world, WD_HOSTED_STAYING)) {
        wd_engine_accept_mail(world->engine, call->request.bytes, call);
        wd_hosted_touch(world);
    } else {
        send_back(world, call);
    }
}

static void settle_mail(wd_hosted *world) {
    if (is(world, WD_HOSTED_LOADING)) {
        return;
    }
    for (size_t i = 0; i < world->early_mail.count; i++) {
        wd_hosted_deliver(world, world->early_mail.items[i]);
    }
    world->early_mail.count = 0;
    bool delivered;
    for (wd_host_call *call;
         world->engine && (call = wd_engine_take_receipt(world->engine, &delivered));) {
        if (delivered) {
            wd_host_call_complete(call);
        } else {
            send_back(world, call);
        }
    }
}

static void take_steps(wd_hosted *world) {
    for (wd_hosted_step *step; (step = world->steps);) {
        if (!step->attempt(world, step)) {
            if (!step->next || step->must_finish) {
                return;
            }
            wd_fail(&step->call->error, WD_STORAGE_ERROR, "it did not answer in time");
        }
        world->steps = step->next;
        world->step_error = NULL;
        wd_host_call_complete(step->call);
        wd_hosted_touch(world);
    }
}

void wd_hosted_add_step(wd_hosted *world, wd_hosted_step *step) {
    wd_hosted_step **last = &world->steps;
    while (*last) {
        last = &(*last)->next;
    }
    *last = step;
    wd_hosted_touch(world);
    /* A world that has ended may be destroyed before it is next advanced. */
    if (is(world, WD_HOSTED_ENDED)) {
        take_steps(world);
    }
}

wd_hosted_status wd_hosted_status_of(wd_hosted *world) {
    return (wd_hosted_status){.states = world->states,
                              .engine = world->engine,
                              .game = &world->game,
                              .replacement = world->replacement,
                              .failure = world->degraded ? &world->failure : NULL,
                              .is_temporary = world->def.args.temporary,
                              .is_unfit = world->is_unfit,
                              .has_mail_out = world->mail_call_count > 0,
                              .is_store_busy = world->job.state != WD_JOB_IDLE};
}

/* ---- Advancing ---- */

static void finish_job(wd_hosted *world) {
    world->job.state = WD_JOB_IDLE;
    world->overdue_ns = WD_NEVER;
    if (world->job.kind == WD_JOB_ERASE) {
        finish_erasing(world, world->job.succeeded ? NULL : &world->job.error);
    } else if (is(world, WD_HOSTED_LOADING)) {
        finish_load(world);
    } else if (is(world, WD_HOSTED_RUNNING) && world->replacement) {
        wd_error error;
        follow_replacement(world, wd_replacement_after_job(world->replacement, &error), &error);
    } else if (is(world, WD_HOSTED_RUNNING)) {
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

/* Gives up on a store job that has stalled. A load has no time limit, nor has a commit that no
 * write waits for, unless the daemon is stopping. */
static uint64_t watch_job(wd_hosted *world) {
    bool is_commit = world->job.kind == WD_JOB_COMMIT;
    wd_error error;
    bool daemon_waits = is(world, WD_HOSTED_STOPPING);
    if (world->job.state != WD_JOB_RUNNING || (!daemon_waits && (world->degraded || !is_commit))) {
        return WD_NEVER;
    }
    if (!has_stalled(world, world->job.began_ns, is_commit ? "a commit" : "loading", &error)) {
        return stall_deadline_ns(world, world->job.began_ns);
    }
    if (is(world, WD_HOSTED_RUNNING)) {
        wd_hosted_abandon(world, &error);
    } else {
        world->failure = error;
        end(world);
    }
    return WD_NEVER;
}

static uint64_t save(wd_hosted *world, uint64_t now_ns) {
    if (!world->commit && !world->replacement) {
        world->commit = wd_engine_take_commit(world->engine);
        world->retry_ns = 0;
    }
    if (world->commit && world->job.state == WD_JOB_IDLE) {
        if (now_ns < world->retry_ns && is(world, WD_HOSTED_STAYING)) {
            return world->retry_ns;
        }
        wd_store_job_commit(&world->job, world->commit, NULL);
    }
    return watch_job(world);
}

static uint64_t run(wd_hosted *world) {
    if (is(world, WD_HOSTED_ANY_PAUSED)) {
        if (is(world, WD_HOSTED_LEAVING | WD_HOSTED_STOPPING)) {
            retire(world);
        }
        return WD_NEVER;
    }
    if (is(world, WD_HOSTED_STAYING) && world->def.args.temporary && !holds_lease(world)) {
        return wd_clock_monotonic_ns() + RETRY_NS / 10;
    }
    if (is(world, WD_HOSTED_LEAVING | WD_HOSTED_STOPPING) && !world->replacement) {
        (is(world, WD_HOSTED_LEAVING) ? wd_engine_leave : wd_engine_stop)(world->engine);
    }
    wd_now now = wd_clock_now();
    uint64_t tick_ns = wd_engine_advance(world->engine, now);
    take_requests(world);
    if (world->replacement) {
        wd_error error;
        follow_replacement(world, wd_replacement_poll(world->replacement, &error), &error);
    }
    uint64_t drop_ns = drop_if_unused(world, now.monotonic_ns);
    uint64_t store_ns = save(world, now.monotonic_ns);
    if (is(world, WD_HOSTED_RUNNING) && is(world, WD_HOSTED_LEAVING | WD_HOSTED_STOPPING) &&
        !world->commit && wd_engine_stopped(world->engine)) {
        retire(world);
    }
    return WD_MIN(WD_MIN(tick_ns, drop_ns), store_ns);
}

static void replace_engine(wd_hosted *world) {
    wd_engine *next = world->next_engine;
    wd_replacement_destroy(world->replacement);
    world->replacement = NULL;
    world->next_engine = NULL;
    drop_engine(world);
    if (next && !is(world, WD_HOSTED_DISMISSED)) {
        world->engine = next;
        apply(world, WD_ON_ENGINE_REPLACED);
        wd_engine_commit_done(next);
        wd_hosted_touch(world);
        return;
    }
    wd_engine_destroy(next);
    if (is_on_last_try(world)) {
        end(world);
    } else {
        load(world);
    }
}

/* The engine stays while a connection has a session in it, one of its calls is out, or the store
 * reads from it. Only a daemon that is about to exit may leave it behind. A replacement does not
 * wait for mail, whose receiver may be stuck. */
static uint64_t finish_retiring(wd_hosted *world) {
    bool is_leaving =
        is(world, WD_HOSTED_STOPPING) || (world->def.is_essential && !is(world, WD_HOSTED_SAVED));
    settle_mail(world);
    if (world->session_count) {
        return WD_NEVER;
    }
    bool is_replaced = world->next_engine && is(world, WD_HOSTED_KEPT);
    size_t awaited_calls = world->call_count - (is_replaced ? world->mail_call_count : 0);
    if (world->job.state == WD_JOB_IDLE && awaited_calls == 0) {
        replace_engine(world);
    } else if (is_leaving &&
               (world->job.state != WD_JOB_IDLE ||
                has_stalled(world, world->retired_ns, "a request", &world->failure))) {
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
    if (!is(world, WD_HOSTED_TO_ERASE)) {
        return is(world, WD_HOSTED_ERASING) ? watch_job(world) : WD_NEVER;
    }
    if (world->job.state == WD_JOB_IDLE) {
        apply(world, WD_ON_ERASE);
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
    if (!is(world, WD_HOSTED_KEPT | WD_HOSTED_DISMISSED)) {
        return erase(world);
    }
    return is(world, WD_HOSTED_LOADING)    ? watch_job(world)
           : is(world, WD_HOSTED_RUNNING)  ? run(world)
           : is(world, WD_HOSTED_RETIRING) ? finish_retiring(world)
                                           : rest(world);
}

static void post_metrics(wd_hosted *world) {
    uint64_t now_ns = wd_clock_monotonic_ns(), overdue_ns = world->overdue_ns;
    wd_engine *engine = is(world, WD_HOSTED_RUNNING) ? world->engine : NULL;
    bool is_healthy = engine && !wd_hosted_trouble(world, now_ns);
    uint64_t due_ns = wd_metrics_post(world->metrics, engine, is_healthy, now_ns);
    due_ns = is_healthy ? WD_MIN(due_ns, overdue_ns) : due_ns;
    world->due_ns = WD_MIN(world->due_ns, due_ns);
}

/* Without the lease another node may have the world, so even output that is ready is withheld. A
 * temporary world only pauses, since this is its one copy and the lease may yet be renewed. */
static void check_lease(wd_hosted *world) {
    wd_error error;
    if (!is(world, WD_HOSTED_RUNNING)) {
        return;
    }
    if (!world->def.args.temporary && world->timeline != timeline_of(world)) {
        wd_fail(&error, WD_STORAGE_ERROR, "the database has failed over");
        abandon(world, "the world reopens", &error);
        return;
    }
    if (holds_lease(world)) {
        world->due_ns = WD_MIN(world->due_ns, lease_ends_ns(world));
        return;
    }
    wd_lease_refuse(&error);
    wd_engine_withhold_output(world->engine);
    if (world->def.args.temporary) {
        wd_engine_close_sessions(world->engine, "reopening", error.message);
    } else {
        abandon(world, "the world closes", &error);
    }
}

/* The process may freeze at any point, so the lease is looked at both before and after the work. */
void wd_hosted_advance(wd_hosted *world) {
    world->due_ns = WD_NEVER;
    if (!is(world, WD_HOSTED_ENDED)) {
        check_lease(world);
        uint64_t due_ns = step(world);
        world->due_ns = WD_MIN(world->due_ns, due_ns);
        check_lease(world);
        settle_mail(world);
    }
    take_steps(world);
    if (world->job.state != WD_JOB_IDLE && world->job.kind == WD_JOB_COMMIT) {
        world->overdue_ns =
            world->job.began_ns + limits_of(world)->commit_lag_seconds * WD_SECOND_NS;
    }
    if (world->metrics) {
        post_metrics(world);
    }
}

/* ---- What others ask. The world acts on most of it when it is next advanced. ---- */

uint64_t wd_hosted_due_ns(const wd_hosted *world) {
    return world->due_ns;
}

void wd_hosted_touch(wd_hosted *world) {
    world->due_ns = 0;
}

wd_session *wd_hosted_take_ready(wd_hosted *world) {
    return world->session_count ? wd_engine_take_ready(world->engine) : NULL;
}

static bool is_open(const wd_hosted *world) {
    return is(world, WD_HOSTED_RUNNING) && is(world, WD_HOSTED_STAYING) &&
           is(world, WD_HOSTED_KEPT) && is(world, WD_HOSTED_ANY_SKIPPED | WD_HOSTED_SAVED);
}

bool wd_hosted_admits(const wd_hosted *world, wd_error *error) {
    if (!holds_lease(world)) {
        return wd_lease_refuse(error);
    }
    /* Those who come during a restore wait for the new engine. */
    if (is_open(world) && !world->replacement) {
        return true;
    }
    if (is(world, WD_HOSTED_ANY_ERASED) ||
        (is(world, WD_HOSTED_ENDED) && is(world, WD_HOSTED_STAYING))) {
        return wd_fail_named(error, WD_NOT_FOUND, "world", wd_bytes_of(wd_hosted_name(world)),
                             "there is no world '%s'", wd_hosted_name(world));
    }
    if (is(world, WD_HOSTED_ENDED) && is(world, WD_HOSTED_LEAVING)) {
        return wd_fail(error, WD_STORAGE_ERROR, "the world %s has just left this node: join again",
                       wd_hosted_name(world));
    }
    if (is(world, WD_HOSTED_ENDED)) {
        return wd_fail(error, WD_OVERLOADED, "the daemon is stopping");
    }
    bool stalled = is(world, WD_HOSTED_RETIRING) && world->job.state == WD_JOB_RUNNING &&
                   world->job.kind != WD_JOB_ERASE;
    return wd_fail(error, stalled || is(world, WD_HOSTED_RESTING) ? WD_STORAGE_ERROR : WD_OK,
                   "the world %s is closed until its store works again", wd_hosted_name(world));
}

wd_session *wd_hosted_open_session(wd_hosted *world, void *user,
                                   const wd_credentials *credentials) {
    WD_CHECK(is(world, WD_HOSTED_RUNNING));
    world->session_count++;
    world->unused_ns = 0;
    wd_hosted_touch(world);
    return wd_session_open(world->engine, user, credentials);
}

void wd_hosted_release_session(wd_hosted *world, wd_session *session) {
    world->session_count--;
    wd_hosted_touch(world);
    wd_session_release(session);
}

void wd_hosted_proceed(void *world) {
    apply(world, WD_ON_PROCEED);
    wd_hosted_touch(world);
}

void wd_hosted_stop(void *world) {
    apply(world, WD_ON_STOP);
    wd_hosted_touch(world);
}

void wd_hosted_leave(void *world) {
    apply(world, WD_ON_LEAVE);
    wd_hosted_touch(world);
}

void wd_hosted_erase(void *world) {
    apply(world, WD_ON_DROP);
    wd_hosted_touch(world);
}

void wd_hosted_commit_now(void *context) {
    wd_hosted *world = context;
    if (is(world, WD_HOSTED_RUNNING)) {
        wd_engine_commit_now(world->engine);
        wd_hosted_touch(world);
    }
}

void wd_hosted_dismiss(void *context) {
    wd_hosted *world = context;
    apply(world, WD_ON_DISMISS);
    if (is(world, WD_HOSTED_RUNNING)) {
        wd_engine_drop(world->engine);
        retire(world);
    }
    wd_hosted_touch(world);
}

const char *wd_hosted_name(const wd_hosted *world) {
    return world->def.args.name;
}

const wd_game_folder *wd_hosted_game(const wd_hosted *world) {
    return world->game.folder;
}

const char *wd_hosted_trouble(const wd_hosted *world, uint64_t now_ns) {
    if (world->degraded) {
        return "a store takes no commits";
    }
    return now_ns > world->overdue_ns ? "a commit is overdue" : NULL;
}
