#include "hosting/shard.h"

#include <pthread.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "clock.h"
#include "watchdog.h"

#define SLICE_NS (WD_SECOND_NS / 200)

struct wd_shard {
    uv_thread_t thread;
    uv_loop_t loop;
    wd_mailbox mailbox;
    uv_prepare_t before_sleep;
    uv_idle_t no_sleep;
    wd_watchdog *watchdog;
    wd_workers *workers;
    _Atomic uint64_t busy_since_ns;

    /* libuv's own timers are relative and in whole milliseconds, which a fast tick would feel. */
    int alarm_descriptor;
    uv_poll_t alarm;
    uint64_t alarm_ns;

    WD_VECTOR(wd_hosted *) worlds;
    size_t turn;
    wd_connection_set connections;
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
    /* Waking early costs one empty turn of the loop, which is less than setting it for every
     * commit. */
    if (deadline_ns < shard->alarm_ns) {
        struct itimerspec when = {
            .it_value = {(time_t)(deadline_ns / WD_SECOND_NS), (long)(deadline_ns % WD_SECOND_NS)}};
        WD_CHECK(timerfd_settime(shard->alarm_descriptor, TFD_TIMER_ABSTIME, &when, NULL) == 0);
        shard->alarm_ns = deadline_ns;
    }
}

/* Stops after a time slice and later goes on from there, so that sockets are read between many slow
 * worlds' ticks. */
static void advance_due_worlds(wd_shard *shard) {
    uint64_t now_ns = wd_clock_monotonic_ns();
    for (size_t left = shard->worlds.count; left > 0; left--) {
        shard->turn = shard->turn + 1 < shard->worlds.count ? shard->turn + 1 : 0;
        wd_hosted *world = shard->worlds.items[shard->turn];
        if (wd_hosted_due_ns(world) > now_ns) {
            continue;
        }
        atomic_store_explicit(&shard->busy_since_ns, now_ns, memory_order_relaxed);
        wd_hosted_advance(world);
        for (wd_session *session; (session = wd_hosted_take_ready(world));) {
            wd_connection_serve(wd_session_user(session));
        }
        if (left > 1 && wd_clock_monotonic_ns() - now_ns > SLICE_NS) {
            return;
        }
    }
}

static void before_sleeping(uv_prepare_t *before_sleep) {
    wd_shard *shard = before_sleep->data;
    uint64_t deadline_ns = WD_NEVER;
    wd_workers_note_busy(shard->workers);
    advance_due_worlds(shard);
    wd_workers_note_idle(shard->workers);
    wd_connection_set_retry_worlds(&shard->connections);
    wd_connection_set_trim(&shard->connections);
    for (size_t i = 0; i < shard->worlds.count; i++) {
        deadline_ns = WD_MIN(deadline_ns, wd_hosted_due_ns(shard->worlds.items[i]));
    }
    wake_at(shard, deadline_ns);
    atomic_store_explicit(&shard->busy_since_ns, 0, memory_order_relaxed);
}

wd_shard *wd_shard_create(const wd_limits *limits, wd_connection_totals *totals,
                          wd_workers *workers) {
    wd_shard *shard = WD_NEW(wd_shard);
    shard->workers = workers;
    shard->alarm_ns = WD_NEVER;
    shard->alarm_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    WD_CHECK(uv_loop_init(&shard->loop) == 0 &&
             uv_poll_init(&shard->loop, &shard->alarm, shard->alarm_descriptor) == 0);
    wd_mailbox_open(&shard->mailbox, &shard->loop);
    shard->connections =
        (wd_connection_set){.loop = &shard->loop, .mailbox = &shard->mailbox, .limits = limits};
    wd_connection_set_open(&shard->connections, totals);
    uv_prepare_init(&shard->loop, &shard->before_sleep);
    uv_idle_init(&shard->loop, &shard->no_sleep);
    shard->alarm.data = shard->before_sleep.data = shard;
    uv_poll_start(&shard->alarm, UV_READABLE, on_alarm);
    uv_prepare_start(&shard->before_sleep, before_sleeping);
    return shard;
}

static void run(void *context) {
    wd_shard *shard = context;
    (void)pthread_setname_np(pthread_self(), "worldd-shard");
    uv_run(&shard->loop, UV_RUN_DEFAULT);
    wd_connection_set_shut_down(&shard->connections);
    wd_watchdog_stop(shard->watchdog);
}

void wd_shard_start(wd_shard *shard) {
    shard->watchdog = wd_watchdog_start(&shard->loop, shard->connections.limits->watchdog_seconds);
    WD_CHECK(uv_thread_create(&shard->thread, run, shard) == 0);
}

static void stop_loop(void *loop) {
    uv_stop(loop);
}

void wd_shard_stop(wd_shard *shard) {
    wd_mailbox_post(&shard->mailbox, stop_loop, &shard->loop);
}

void wd_shard_wait(wd_shard *shard) {
    WD_CHECK(uv_thread_join(&shard->thread) == 0);
}

void wd_shard_destroy(wd_shard *shard) {
    WD_CHECK(shard->worlds.count == 0);
    wd_mailbox_close(&shard->mailbox);
    uv_close((uv_handle_t *)&shard->alarm, NULL);
    uv_close((uv_handle_t *)&shard->before_sleep, NULL);
    uv_close((uv_handle_t *)&shard->no_sleep, NULL);
    wd_connection_set_close(&shard->connections);
    uv_run(&shard->loop, UV_RUN_DEFAULT);
    WD_CHECK(uv_loop_close(&shard->loop) == 0);
    close(shard->alarm_descriptor);
    wd_vector_free(&shard->worlds);
    free(shard);
}

wd_mailbox *wd_shard_mailbox(wd_shard *shard) {
    return &shard->mailbox;
}

/* What is handed to a shard's thread, which frees this. */
typedef struct delivery {
    wd_shard *shard;
    void *content;
} delivery;

static void hand_over(wd_shard *shard, void (*take)(void *delivery), void *content) {
    delivery *handed = WD_NEW(delivery);
    *handed = (delivery){shard, content};
    wd_mailbox_post(&shard->mailbox, take, handed);
}

static delivery unwrap(void *handed) {
    delivery copy = *(delivery *)handed;
    free(handed);
    return copy;
}

static void open_world(void *handed) {
    delivery got = unwrap(handed);
    wd_vector_push(&got.shard->worlds, (wd_hosted *)got.content);
    wd_hosted_open(got.content, &got.shard->loop, &got.shard->mailbox);
}

void wd_shard_open_world(wd_shard *shard, wd_hosted *world) {
    hand_over(shard, open_world, world);
}

static void destroy_world(void *handed) {
    delivery got = unwrap(handed);
    wd_shard *shard = got.shard;
    size_t at = 0;
    while (shard->worlds.items[at] != got.content) {
        at++;
    }
    shard->worlds.items[at] = shard->worlds.items[--shard->worlds.count];
    wd_connection_set_retry_worlds(
        &shard->connections); /* which turns away those that still wait for it */
    wd_hosted_destroy(got.content);
}

void wd_shard_destroy_world(wd_shard *shard, wd_hosted *world) {
    hand_over(shard, destroy_world, world);
}

static void receive(void *handed) {
    delivery got = unwrap(handed);
    wd_connection_arrive(&got.shard->connections, got.content);
}

void wd_shard_receive(wd_shard *shard, wd_handoff *handoff) {
    hand_over(shard, receive, handoff);
}

uint64_t wd_shard_busy_since_ns(const wd_shard *shard) {
    return atomic_load_explicit(&shard->busy_since_ns, memory_order_relaxed);
}
