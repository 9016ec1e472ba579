/* One run of `worldctl bench`. load.c keeps its schedule, bot.c is one player, monitor.c follows
 * the world's clock, and results.c tells what they found. Times are those of wd_seconds_now. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include "bench/histogram.h"
#include "bench/placeholders.h"
#include "bench/plan.h"
#include "client/load.h"
#include "output/progress.h"

typedef struct wd_load wd_load;

/* A client in the load's epoll set. */
typedef struct wd_polled_client {
    wd_client *client;
    struct pollfd watched;
    double poll_by;
} wd_polled_client;

typedef struct wd_sent_call {
    double due;
    bool is_measured, awaits_delta;
} wd_sent_call;

typedef enum wd_bot_state { WD_JOINING, WD_PLAYING, WD_GONE } wd_bot_state;

typedef struct wd_bot {
    wd_polled_client polled;
    wd_load *load;
    wd_bot_state state;
    wd_placeholder_values values; /* its `seq` is that of the last call */
    double due, last_delta;

    /* A ring by seq, of the calls that are not yet both answered and echoed. */
    wd_sent_call *calls;
    uint64_t capacity, answered, echoed;
} wd_bot;

typedef struct wd_sample {
    bool is_taken, paused;
    double at, time_seconds;
    uint64_t slipped, ticks, spent_us; /* from `stats`, each a running total */
} wd_sample;

typedef struct wd_monitor {
    wd_polled_client polled;
    bool has_stats, is_asking;
    double rate_hz, ask_by;
    wd_sample first, last; /* `first` is the measurement's */
} wd_monitor;

typedef struct wd_error_count {
    const char *during, *code;
    uint64_t count;
    wd_error first;
} wd_error_count;

struct wd_load {
    const wd_plan *plan;
    int epoll;
    wd_monitor monitor;
    wd_bot *players;
    size_t started, joined, playing, gone;

    double began;
    double from, until; /* of the measurement; infinite until it begins */
    double cpu_seconds;
    const char *cut_short; /* why it ended early, or NULL */

    uint64_t slot; /* of the next call; the players take turns */
    double slot_due;
    uint64_t waiting; /* calls that are unanswered, or whose delta has not come */

    uint64_t sent, answered, failed, unanswered, unechoed, skipped;
    uint64_t bytes, deltas, events;
    wd_histogram joins, replies, delta_delays, delta_gaps, lateness;
    WD_VECTOR(wd_error_count) errors;
};

static inline bool wd_load_measures(const wd_load *load, double time) {
    return time >= load->from && time < load->until;
}

/* It takes `first` over, which has joined the world. Free it with wd_load_destroy. */
wd_load *wd_load_run(const wd_plan *plan, wd_client *first);
void wd_load_destroy(wd_load *load);
void wd_load_note_error(wd_load *load, const char *during, const wd_error *error);

/* After anything that may have changed what its client waits for. */
void wd_polled_client_watch(wd_load *load, wd_polled_client *polled);

void wd_bot_start(wd_load *load, wd_bot *player, double due);
void wd_bot_call(wd_bot *player, double due);
void wd_bot_fail(wd_bot *player, const wd_error *error);

/* Counts what it still waits for, and closes it. */
void wd_bot_end(wd_bot *player);

void wd_monitor_start(wd_load *load, wd_client *first);
void wd_monitor_ask(wd_load *load);

/* Both are from the first sample to the last, and zero if there was no tick between them. */
double wd_monitor_ticks_per_second(const wd_monitor *monitor);
double wd_monitor_mean_tick_us(const wd_monitor *monitor);

wd_data *wd_load_results(const wd_load *load);
void wd_results_show(const wd_data *results);

#endif
