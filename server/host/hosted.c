#include "hosted.h"

#include "clock.h"
#include "log.h"
#include "store_job.h"

#define RETRY_NS WD_SECOND_NS

typedef enum hosted_state { LOADING, RUNNING, RETIRING, RESTING, ENDED } hosted_state;

struct wd_hosted {
    wd_engine_def def;
    wd_store_job job;
    wd_engine *engine;
    const wd_commit *commit; /* taken from the engine, and not done */
    size_t session_count;

    hosted_state state;
    bool started, stopping;
    bool degraded;     /* a commit failed, and none has succeeded since */
    wd_error failure;  /* the last one, until it is over */
    uint64_t retry_ns; /* when to load, or to write `commit`, again */
};

static void load(wd_hosted *world) {
    world->def.read_only = world->degraded;
    world->engine = wd_engine_create(&world->def);
    world->state = LOADING;
    wd_store_job_load(&world->job, world->engine);
}

static void drop_engine(wd_hosted *world) {
    wd_engine_destroy(world->engine);
    world->engine = NULL;
    world->commit = NULL;
}

wd_hosted *wd_hosted_open(uv_loop_t *loop, const wd_engine_def *def, wd_store *store) {
    wd_hosted *world = WD_NEW(wd_hosted);
    world->def = *def;
    world->job = (wd_store_job){.loop = loop, .store = store};
    load(world);
    return world;
}

void wd_hosted_destroy(wd_hosted *world) {
    WD_CHECK(world->state == ENDED && !world->engine);
    wd_store_close(world->job.store);
    free(world);
}

const char *wd_hosted_name(const wd_hosted *world) {
    return world->def.name;
}

/* A failure at the start or the stop ends the world, and whoever runs it reports that. */
static bool is_on_last_try(const wd_hosted *world) {
    return world->stopping || !world->started;
}

static void note_failure(wd_hosted *world, const char *consequence, const wd_error *error) {
    if (!is_on_last_try(world) && strcmp(world->failure.message, error->message) != 0) {
        wd_log(WD_LOG_ERROR, world->def.name, "%s: %s", consequence, error->message);
    }
    world->failure = *error;
    world->retry_ns = wd_clock_monotonic_ns() + RETRY_NS;
}

static void abandon(wd_hosted *world, const wd_error *error) {
    note_failure(world, "a commit failed, so the world reopens from the store", error);
    world->degraded = true;
    world->state = RETIRING;
    wd_engine_abandon(world->engine, error->message);
}

static void finish_load(wd_hosted *world) {
    wd_error *error = &world->job.error;
    if (!world->job.succeeded ||
        (!world->stopping && !wd_engine_start(world->engine, wd_clock_now(), error))) {
        note_failure(world, "cannot reopen, and will keep trying", error);
    } else if (!world->stopping) {
        world->state = RUNNING;
        return;
    }
    drop_engine(world);
    world->state = is_on_last_try(world) ? ENDED : RESTING;
}

static void finish_commit(wd_hosted *world) {
    if (world->job.succeeded) {
        if (world->degraded) {
            wd_log(WD_LOG_INFO, world->def.name, "the store takes commits again");
        }
        world->started = true;
        world->degraded = false;
        world->failure = (wd_error){0};
        world->commit = NULL;
        wd_engine_commit_done(world->engine);
    } else if (world->degraded && !world->stopping) {
        note_failure(world, "for reads only, until the store takes commits", &world->job.error);
    } else {
        abandon(world, &world->job.error);
    }
}

static uint64_t stall_deadline_ns(const wd_hosted *world) {
    return world->job.began_ns + world->def.limits.commit_stall_seconds * WD_SECOND_NS;
}

static uint64_t watch_commit(wd_hosted *world, uint64_t now_ns) {
    if (world->degraded && !world->stopping) {
        return WD_NEVER; /* no write waits for it, and reads may as well go on */
    }
    if (now_ns < stall_deadline_ns(world)) {
        return stall_deadline_ns(world);
    }
    wd_error error;
    wd_fail(&error, WD_STORAGE_ERROR,
            "the store has not finished a commit in %" PRIu64 " s (limit commit_stall_seconds)",
            world->def.limits.commit_stall_seconds);
    abandon(world, &error);
    return 0;
}

static uint64_t run(wd_hosted *world) {
    wd_now now = wd_clock_now();
    uint64_t deadline_ns = wd_engine_advance(world->engine, now);
    if (!world->commit) {
        world->commit = wd_engine_take_commit(world->engine);
        world->retry_ns = 0;
    }
    if (!world->commit) {
        if (world->stopping && wd_engine_stopped(world->engine)) {
            world->state = RETIRING;
            return 0;
        }
        return deadline_ns;
    }
    if (world->job.state == WD_JOB_IDLE) {
        if (now.monotonic_ns < world->retry_ns && !world->stopping) {
            return WD_MIN(deadline_ns, world->retry_ns);
        }
        wd_store_job_commit(&world->job, world->commit);
    }
    uint64_t stall_ns = watch_commit(world, now.monotonic_ns);
    return WD_MIN(deadline_ns, stall_ns);
}

/* The engine stays for as long as a connection has a session in it, or the store reads from it. */
static uint64_t retire(wd_hosted *world) {
    if (world->session_count) {
        return WD_NEVER;
    }
    if (world->job.state == WD_JOB_IDLE) {
        drop_engine(world);
    }
    if (is_on_last_try(world)) {
        world->state = ENDED;
    } else if (!world->engine) {
        load(world);
    }
    return WD_NEVER;
}

static uint64_t rest(wd_hosted *world) {
    if (world->stopping) {
        world->state = ENDED;
    } else if (wd_clock_monotonic_ns() >= world->retry_ns) {
        load(world);
    } else {
        return world->retry_ns;
    }
    return WD_NEVER;
}

/* Loading may take any time, except that it must not keep the daemon from stopping. */
static uint64_t watch_load(wd_hosted *world) {
    if (!world->stopping) {
        return WD_NEVER;
    }
    if (wd_clock_monotonic_ns() < stall_deadline_ns(world)) {
        return stall_deadline_ns(world);
    }
    wd_fail(&world->failure, WD_STORAGE_ERROR, "the store has not finished loading");
    world->state = ENDED;
    return WD_NEVER;
}

uint64_t wd_hosted_advance(wd_hosted *world) {
    if (world->job.state == WD_JOB_FINISHED) {
        world->job.state = WD_JOB_IDLE;
        if (world->state == LOADING) {
            finish_load(world);
        } else if (world->state == RUNNING) {
            finish_commit(world);
        }
    }
    switch (world->state) {
    case LOADING: return watch_load(world);
    case RUNNING: return run(world);
    case RETIRING: return retire(world);
    case RESTING: return rest(world);
    default: return WD_NEVER;
    }
}

wd_session *wd_hosted_take_ready(wd_hosted *world) {
    return world->session_count ? wd_engine_take_ready(world->engine) : NULL;
}

bool wd_hosted_admits(const wd_hosted *world, wd_error *error) {
    if (world->state == RUNNING && !world->stopping) {
        return true;
    }
    bool stalled = world->state == RETIRING && world->job.state == WD_JOB_RUNNING;
    return wd_fail(error, stalled || world->state == RESTING ? WD_STORAGE_ERROR : WD_OK,
                   "the world %s is closed until its store works again", world->def.name);
}

wd_session *wd_hosted_open_session(wd_hosted *world, void *user,
                                   const wd_credentials *credentials) {
    WD_CHECK(world->state == RUNNING);
    world->session_count++;
    return wd_session_open(world->engine, user, credentials);
}

void wd_hosted_release_session(wd_hosted *world, wd_session *session) {
    world->session_count--;
    wd_session_release(session);
}

void wd_hosted_reload(wd_hosted *world) {
    if (world->state == RUNNING && !world->stopping) {
        wd_engine_request_reload(world->engine);
    }
}

void wd_hosted_stop(wd_hosted *world) {
    if (world->state == RUNNING && !world->stopping) {
        wd_engine_stop(world->engine);
    }
    world->stopping = true;
}

bool wd_hosted_has_started(const wd_hosted *world) {
    return world->started;
}

const char *wd_hosted_trouble(const wd_hosted *world) {
    uint64_t lag_ns = world->def.limits.commit_lag_seconds * WD_SECOND_NS;
    if (world->stopping) {
        return "the daemon is stopping";
    }
    if (world->degraded) {
        return "a store takes no commits";
    }
    bool late = world->commit && wd_clock_monotonic_ns() - world->job.began_ns > lag_ns;
    return late ? "a commit is overdue" : NULL;
}

bool wd_hosted_has_ended(const wd_hosted *world) {
    return world->state == ENDED;
}

bool wd_hosted_outcome(const wd_hosted *world, wd_error *error) {
    return !world->failure.message[0] ||
           wd_fail(error, world->failure.code, "cannot %s the world %s: %s",
                   world->started ? "save" : "open", world->def.name, world->failure.message);
}

bool wd_hosted_is_stuck(const wd_hosted *world) {
    return world->state == ENDED && world->engine;
}
