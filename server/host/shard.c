#include "shard.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "clock.h"
#include "log.h"

/* How long the last words may take to reach a slow peer, and how often to look. */
#define FAREWELL_NS (2 * WD_SECOND_NS)
enum { FAREWELL_POLL_MS = 2 };

struct wd_shard {
    uv_loop_t loop;
    uv_prepare_t before_sleep;
    uv_idle_t no_sleep;

    /* libuv's own timers are relative and in whole milliseconds, which a fast tick would feel. */
    int alarm_descriptor;
    uv_poll_t alarm;
    uint64_t alarm_ns;

    WD_VECTOR(wd_hosted *) worlds;
    wd_crowd crowd;
    uint64_t next_warning_ns;

    bool (*done)(void *context);
    void *done_context;
    uv_timer_t farewell;
    uint64_t farewell_ends_ns;
};

static void on_alarm(uv_poll_t *alarm, int status, int events) {
    (void)status, (void)events;
    wd_shard *shard = alarm->data;
    uint64_t expiries;
    if (read(shard->alarm_descriptor, &expiries, sizeof expiries) > 0) {
        shard->alarm_ns = WD_NEVER;
    }
}

static void stay_awake(uv_idle_t *idle) {
    (void)idle;
}

static void wake_at(wd_shard *shard, uint64_t deadline_ns) {
    if (deadline_ns <= wd_clock_monotonic_ns()) {
        uv_idle_start(&shard->no_sleep, stay_awake);
        return;
    }
    uv_idle_stop(&shard->no_sleep);
    /* Waking early costs one empty round, which is less than setting it for every commit. */
    if (deadline_ns < shard->alarm_ns) {
        struct itimerspec when = {
            .it_value = {(time_t)(deadline_ns / WD_SECOND_NS), (long)(deadline_ns % WD_SECOND_NS)}};
        WD_CHECK(timerfd_settime(shard->alarm_descriptor, TFD_TIMER_ABSTIME, &when, NULL) == 0);
        shard->alarm_ns = deadline_ns;
    }
}

static bool is_opening_a_world(const wd_shard *shard) {
    for (size_t i = 0; i < shard->worlds.count; i++) {
        wd_error error;
        if (!wd_hosted_admits(shard->worlds.items[i], &error) && error.code == WD_OK) {
            return true;
        }
    }
    return false;
}

static void run_round(uv_prepare_t *before_sleep) {
    wd_shard *shard = before_sleep->data;
    uint64_t deadline_ns = WD_NEVER;
    shard->crowd.stirred = false;
    for (size_t i = 0; i < shard->worlds.count; i++) {
        wd_hosted *world = shard->worlds.items[i];
        uint64_t due_ns = wd_hosted_advance(world);
        deadline_ns = WD_MIN(deadline_ns, due_ns);
        for (wd_session *session; (session = wd_hosted_take_ready(world));) {
            wd_connection_serve(wd_session_user(session));
        }
    }
    if (shard->crowd.waiting_count && !is_opening_a_world(shard)) {
        wd_crowd_retry_worlds(&shard->crowd);
    }
    wd_crowd_trim(&shard->crowd);
    wake_at(shard, shard->crowd.stirred ? 0 : deadline_ns);
    if (shard->done(shard->done_context)) {
        uv_stop(&shard->loop);
    }
}

static void *find_world(void *context, wd_bytes name, wd_error *error) {
    wd_shard *shard = context;
    for (size_t i = 0; i < shard->worlds.count; i++) {
        wd_hosted *world = shard->worlds.items[i];
        if (wd_bytes_equal(name, wd_bytes_of(wd_hosted_name(world)))) {
            return wd_hosted_admits(world, error) ? world : NULL;
        }
    }
    wd_fail(error, WD_NOT_FOUND, "there is no world '%.*s'", WD_SHOW(name));
    return NULL;
}

static const char *find_trouble(void *context) {
    wd_shard *shard = context;
    const char *trouble = NULL;
    for (size_t i = 0; i < shard->worlds.count && !trouble; i++) {
        trouble = wd_hosted_trouble(shard->worlds.items[i]);
    }
    return trouble;
}

static void log_refused_page(void *context, const char *why) {
    if (wd_log_is_due(&((wd_shard *)context)->next_warning_ns)) {
        wd_log(WD_LOG_WARN, NULL, "%s", why);
    }
}

wd_shard *wd_shard_create(const wd_shard_def *def) {
    wd_shard *shard = WD_NEW(wd_shard);
    shard->crowd = (wd_crowd){
        .loop = &shard->loop,
        .limits = def->limits,
        .identity = def->identity,
        .rules = {.limits = def->limits,
                  .auth = def->auth,
                  .find_world = find_world,
                  .context = shard},
        .site = {.origins = def->origins,
                 .loopback_only = !def->auth,
                 .public_folder = def->public_folder,
                 .builtin_files = wd_builtin_files,
                 .header_bytes = def->limits->http_header_bytes,
                 .trouble = find_trouble,
                 .page_refused = log_refused_page,
                 .context = shard},
    };
    shard->alarm_ns = WD_NEVER;
    shard->alarm_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    WD_CHECK(uv_loop_init(&shard->loop) == 0 &&
             uv_poll_init(&shard->loop, &shard->alarm, shard->alarm_descriptor) == 0);
    uv_prepare_init(&shard->loop, &shard->before_sleep);
    uv_idle_init(&shard->loop, &shard->no_sleep);
    uv_timer_init(&shard->loop, &shard->farewell);
    shard->alarm.data = shard->before_sleep.data = shard->farewell.data = shard;
    uv_poll_start(&shard->alarm, UV_READABLE, on_alarm);
    uv_prepare_start(&shard->before_sleep, run_round);
    return shard;
}

void wd_shard_destroy(wd_shard *shard) {
    uv_close((uv_handle_t *)&shard->alarm, NULL);
    uv_close((uv_handle_t *)&shard->before_sleep, NULL);
    uv_close((uv_handle_t *)&shard->no_sleep, NULL);
    uv_close((uv_handle_t *)&shard->farewell, NULL);
    uv_run(&shard->loop, UV_RUN_DEFAULT);
    WD_CHECK(uv_loop_close(&shard->loop) == 0);
    close(shard->alarm_descriptor);
    for (size_t i = 0; i < shard->worlds.count; i++) {
        wd_hosted_destroy(shard->worlds.items[i]);
    }
    wd_vector_free(&shard->worlds);
    wd_crowd_free(&shard->crowd);
    free(shard);
}

uv_loop_t *wd_shard_loop(wd_shard *shard) {
    return &shard->loop;
}

wd_hosted *wd_shard_open_world(wd_shard *shard, const wd_engine_def *def, wd_store *store) {
    wd_hosted *world = wd_hosted_open(&shard->loop, def, store);
    wd_vector_push(&shard->worlds, world);
    return world;
}

void wd_shard_adopt(wd_shard *shard, int descriptor) {
    wd_error refusal;
    if (!wd_crowd_admit(&shard->crowd, descriptor, &refusal) &&
        wd_log_is_due(&shard->next_warning_ns)) {
        wd_log(WD_LOG_WARN, NULL, "refused a connection: %s", refusal.message);
    }
}

void wd_shard_run(wd_shard *shard, bool (*done)(void *context), void *context) {
    shard->done = done;
    shard->done_context = context;
    uv_run(&shard->loop, UV_RUN_DEFAULT);
}

static bool worlds_have_ended(void *context) {
    wd_shard *shard = context;
    for (size_t i = 0; i < shard->worlds.count; i++) {
        if (!wd_hosted_has_ended(shard->worlds.items[i])) {
            return false;
        }
    }
    return true;
}

static bool is_deserted(void *context) {
    return ((wd_shard *)context)->crowd.count == 0;
}

static void on_farewell(uv_timer_t *timer) {
    wd_shard *shard = timer->data;
    wd_crowd_drop(&shard->crowd, wd_clock_monotonic_ns() >= shard->farewell_ends_ns);
}

void wd_shard_stop(wd_shard *shard) {
    for (size_t i = 0; i < shard->worlds.count; i++) {
        wd_hosted_stop(shard->worlds.items[i]);
    }
    wd_shard_run(shard, worlds_have_ended, shard);

    wd_crowd_close_all(&shard->crowd, "shutdown", "the daemon is stopping");
    shard->farewell_ends_ns = wd_clock_monotonic_ns() + FAREWELL_NS;
    uv_timer_start(&shard->farewell, on_farewell, FAREWELL_POLL_MS, FAREWELL_POLL_MS);
    wd_shard_run(shard, is_deserted, shard);
}
