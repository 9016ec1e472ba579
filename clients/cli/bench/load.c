/* Joins and calls are due at times that no answer can move, and each is timed from when it was due.
 * So a daemon that stalls is charged for every call that the stall held up. */
#include "bench/load.h"

#include <math.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "core/interrupt.h"

/* A round does only so much of each thing, so that none starves the others. */
enum { ROUND_EVENTS = 256, ROUND_CALLS = 256, ROUND_JOINS = 16, MOST_WAITING = 2000000 };

static const double SWEEP_SECONDS = 0.1, SHORTEST_SLEEP_SECONDS = 0.0002;

void wd_load_note_error(wd_load *load, const char *during, const wd_error *error) {
    const char *code = wd_code_name(error->code);
    for (size_t i = 0; i < load->errors.count; i++) {
        wd_error_count *count = &load->errors.items[i];
        if (strcmp(count->during, during) == 0 && strcmp(count->code, code) == 0) {
            count->count++;
            return;
        }
    }
    wd_vector_push(&load->errors, (wd_error_count){during, code, 1, *error});
}

static void watch(wd_load *load, wd_polled_client *polled, bool may_be_new) {
    double wait_seconds;
    struct pollfd wanted = wd_client_interest(polled->client, &wait_seconds);
    polled->poll_by = wd_seconds_now() + wait_seconds;
    if (may_be_new || wanted.fd != polled->watched.fd || wanted.events != polled->watched.events) {
        /* Each fails, harmlessly, for a descriptor that is closed or negative. */
        epoll_ctl(load->epoll, EPOLL_CTL_DEL, polled->watched.fd, NULL);
        epoll_ctl(load->epoll, EPOLL_CTL_ADD, wanted.fd,
                  &(struct epoll_event){(uint32_t)wanted.events, {.ptr = polled}});
        polled->watched = wanted;
    }
}

void wd_polled_client_watch(wd_load *load, wd_polled_client *polled) {
    watch(load, polled, false);
}

static void poll_seat(wd_load *load, wd_polled_client *polled) {
    if (polled->client) {
        watch(load, polled, wd_client_poll(polled->client, 0) != WD_CLIENT_READY);
    }
}

static double join_due(const wd_load *load) {
    const wd_plan *plan = load->plan;
    return load->started < plan->players
               ? load->began + plan->ramp_seconds * (double)load->started / (double)plan->players
               : INFINITY;
}

static void start_players(wd_load *load, double now) {
    for (int left = ROUND_JOINS; left && join_due(load) <= now; left--) {
        wd_bot *player = &load->players[load->started];
        wd_bot_start(load, player, join_due(load));
        load->started++;
        poll_seat(load, &player->polled);
    }
}

static double calls_per_second(const wd_plan *plan) {
    return plan->call_rate_hz * (double)plan->players;
}

/* A call lies at random within its slot, so that a few players do not fall in step with the tick.
 */
static void take_slot(wd_load *load, uint64_t slot) {
    double within = wd_random_fraction(wd_random_at(load->plan->seed, slot));
    load->slot = slot;
    load->slot_due = load->plan->call
                         ? load->began + ((double)slot + within) / calls_per_second(load->plan)
                         : INFINITY;
}

static void make_calls(wd_load *load, double now) {
    for (int left = ROUND_CALLS; left && load->slot_due <= now && load->slot_due < load->until;
         left--) {
        size_t turn = load->slot % load->plan->players;
        bool is_measured = wd_load_measures(load, load->slot_due);
        if (turn < load->started && load->players[turn].state == WD_PLAYING) {
            wd_bot_call(&load->players[turn], load->slot_due);
            wd_polled_client_watch(load, &load->players[turn].polled);
        } else {
            load->skipped += is_measured;
        }
        if (is_measured) {
            wd_histogram_add(&load->lateness, wd_seconds_now() - load->slot_due);
        }
        take_slot(load, load->slot + 1);
    }
}

static void sweep(wd_load *load, double now) {
    for (wd_bot *player = load->players; player < load->players + load->started; player++) {
        if (player->state == WD_JOINING && now > player->due + load->plan->timeout_seconds) {
            wd_error late;
            wd_fail(&late, WD_UNREACHABLE, "it was not playing after %g s",
                    load->plan->timeout_seconds);
            wd_bot_fail(player, &late);
        }
        if (player->state == WD_GONE && player->polled.client) {
            wd_bot_end(player);
        } else if (player->polled.poll_by <= now) {
            poll_seat(load, &player->polled);
        }
    }
    if (load->monitor.polled.poll_by <= now) {
        poll_seat(load, &load->monitor.polled);
    }
}

static void serve_sockets(wd_load *load, double until) {
    struct epoll_event events[ROUND_EVENTS];
    int count = epoll_wait(load->epoll, events, ROUND_EVENTS, 0);
    double seconds = until - wd_seconds_now();
    if (count == 0 && seconds > 0) {
        /* epoll_wait counts whole milliseconds, which would show in the figures. */
        struct timespec most = {.tv_nsec = (long)(fmax(seconds, SHORTEST_SLEEP_SECONDS) * 1e9)};
        ppoll(&(struct pollfd){.fd = load->epoll, .events = POLLIN}, 1, &most, NULL);
    }
    for (int i = 0; i < count; i++) {
        poll_seat(load, events[i].data.ptr);
    }
}

static void show_progress(const wd_load *load, wd_progress *progress, double now) {
    const wd_plan *plan = load->plan;
    char text[160];
    if (now < load->from) {
        (void)snprintf(text, sizeof text, "joining, %zu of %" PRIu64 " players", load->playing,
                       plan->players);
    } else {
        (void)snprintf(text, sizeof text,
                       "%zu players, %.1f ticks/s, reply p99 %.1f ms, %" PRIu64 " errors",
                       load->playing, wd_monitor_ticks_per_second(&load->monitor),
                       1e3 * wd_histogram_seconds(&load->replies, 0.99), load->failed + load->gone);
        progress->total = (uint64_t)(1e3 * plan->duration_seconds);
        progress->done = (uint64_t)(1e3 * (now - load->from));
    }
    progress->doing = text;
    wd_progress_draw(progress);
    progress->doing = NULL;
}

static double cpu_seconds_now(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void begin_measuring(wd_load *load, double now) {
    load->from = now;
    load->until = now + load->plan->duration_seconds;
    load->cpu_seconds = -cpu_seconds_now();
    load->monitor.ask_by = now;
}

static const char *reason_to_stop(const wd_load *load) {
    if (!wd_interrupt_check(NULL)) {
        return "it was interrupted";
    }
    /* If the first cannot join, the mistake is in the command line. */
    if (load->gone == load->plan->players ||
        (load->joined == 0 && load->started && load->players[0].state == WD_GONE)) {
        return "no player was left";
    }
    return load->waiting > MOST_WAITING ? "too many calls were waiting for the daemon" : NULL;
}

static bool is_measured(const wd_load *load, double now) {
    return now >= load->until;
}

static bool is_drained(const wd_load *load, double now) {
    return (load->waiting == 0 && !load->monitor.is_asking) ||
           now >= load->until + load->plan->timeout_seconds;
}

static void run_until(wd_load *load, wd_progress *progress,
                      bool (*done)(const wd_load *load, double now)) {
    double sweep_by = 0;
    for (double now; !done(load, now = wd_seconds_now());) {
        if ((load->cut_short = reason_to_stop(load))) {
            return;
        }
        start_players(load, now);
        make_calls(load, now);
        if (isinf(load->from) && load->playing + load->gone == load->plan->players) {
            begin_measuring(load, now);
        }
        if (now >= load->monitor.ask_by && now < load->until && !load->monitor.is_asking) {
            wd_monitor_ask(load);
        }
        if (now >= sweep_by) {
            sweep(load, now);
            show_progress(load, progress, now);
            sweep_by = now + SWEEP_SECONDS;
        }
        double call_due = load->slot_due < load->until ? load->slot_due : INFINITY;
        serve_sockets(load, fmin(fmin(join_due(load), call_due),
                                 now < load->until ? fmin(sweep_by, load->until) : sweep_by));
    }
}

/* Calls that it is too far behind to make are counted, not made. */
static void end_measuring(wd_load *load) {
    double now = wd_seconds_now();
    load->from = fmin(load->from, now);
    load->until = fmin(load->until, now);
    load->cpu_seconds = load->from < now ? load->cpu_seconds + cpu_seconds_now() : 0;
    if (!load->cut_short) {
        make_calls(load, now);
        wd_monitor_ask(load);
    }
    if (!load->cut_short && load->slot_due < load->until) {
        double behind_seconds = load->until - fmax(load->slot_due, load->from);
        load->skipped += (uint64_t)(behind_seconds * calls_per_second(load->plan));
        wd_histogram_add(&load->lateness, now - load->slot_due);
    }
    load->slot_due = INFINITY;
}

wd_load *wd_load_run(const wd_plan *plan, wd_client *first) {
    wd_load *load = WD_NEW(wd_load);
    load->plan = plan;
    load->epoll = epoll_create1(EPOLL_CLOEXEC);
    WD_CHECK(load->epoll >= 0);
    load->players = wd_alloc_zeroed(plan->players, sizeof *load->players);
    load->began = wd_seconds_now();
    load->from = load->until = INFINITY;
    wd_monitor_start(load, first);
    take_slot(load, 0);

    wd_progress progress = wd_progress_begin(NULL, NULL);
    run_until(load, &progress, is_measured);
    end_measuring(load);
    if (!load->cut_short) {
        run_until(load, &progress, is_drained);
    }
    wd_progress_erase(&progress);
    for (size_t i = 0; i < load->started; i++) {
        wd_bot_end(&load->players[i]);
    }
    return load;
}

void wd_load_destroy(wd_load *load) {
    wd_client_close(load->monitor.polled.client);
    close(load->epoll);
    wd_vector_free(&load->errors);
    free(load->players);
    free(load);
}
