#include "watchdog.h"

#include <stdatomic.h>
#include <sysexits.h>
#include <unistd.h>

#include "clock.h"
#include "log.h"

/* It counts its own looks, not time, so that a process that was suspended whole is not blamed. */
enum { LOOKS_IN_PATIENCE = 4 };

struct wd_watchdog {
    uint64_t patience_seconds;
    uv_timer_t heartbeat;
    atomic_uint missed_looks;

    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t stopped;
    bool stopping;
};

static void beat(uv_timer_t *heartbeat) {
    atomic_store(&((wd_watchdog *)heartbeat->data)->missed_looks, 0);
}

static void keep_watch(void *context) {
    wd_watchdog *watchdog = context;
    uint64_t pause_ns = watchdog->patience_seconds * WD_SECOND_NS / LOOKS_IN_PATIENCE;
    uv_mutex_lock(&watchdog->mutex);
    while (!watchdog->stopping) {
        if (uv_cond_timedwait(&watchdog->stopped, &watchdog->mutex, pause_ns) == UV_ETIMEDOUT &&
            atomic_fetch_add(&watchdog->missed_looks, 1) > LOOKS_IN_PATIENCE) {
            alarm(1); /* in case it is the log that is blocked */
            wd_log(WD_LOG_ERROR, NULL,
                   "exiting: a tick has not ended in %" PRIu64 " s (limit watchdog_seconds)",
                   watchdog->patience_seconds);
            _exit(EX_SOFTWARE);
        }
    }
    uv_mutex_unlock(&watchdog->mutex);
}

wd_watchdog *wd_watchdog_start(uv_loop_t *loop, uint64_t patience_seconds) {
    wd_watchdog *watchdog = WD_NEW(wd_watchdog);
    uint64_t pause_ms = patience_seconds * 1000 / LOOKS_IN_PATIENCE;
    watchdog->patience_seconds = patience_seconds;
    uv_timer_init(loop, &watchdog->heartbeat);
    watchdog->heartbeat.data = watchdog;
    uv_timer_start(&watchdog->heartbeat, beat, pause_ms, pause_ms);
    WD_CHECK(uv_mutex_init(&watchdog->mutex) == 0 && uv_cond_init(&watchdog->stopped) == 0 &&
             uv_thread_create(&watchdog->thread, keep_watch, watchdog) == 0);
    return watchdog;
}

static void on_closed(uv_handle_t *heartbeat) {
    free(heartbeat->data);
}

void wd_watchdog_stop(wd_watchdog *watchdog) {
    uv_mutex_lock(&watchdog->mutex);
    watchdog->stopping = true;
    uv_cond_signal(&watchdog->stopped);
    uv_mutex_unlock(&watchdog->mutex);
    uv_thread_join(&watchdog->thread);
    uv_cond_destroy(&watchdog->stopped);
    uv_mutex_destroy(&watchdog->mutex);
    uv_close((uv_handle_t *)&watchdog->heartbeat, on_closed);
}
