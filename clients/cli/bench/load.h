/* One run of `worldctl bench`. load.c keeps its schedule, player.c is one player, pulse.c follows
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
typedef struct wd_seat {
    wd_client *client;
    struct pollfd watched;
    double poll_by;
} wd_seat;

typedef struct wd_sent_call {
    double due;
    bool is_measured, awaits_delta;
} wd_sent_call;

typedef enum wd_player_state { WD_JOINING, WD_PLAYING, WD_GONE } wd_player_state;

typedef struct wd_player {
    wd_seat seat;
    wd_load *load;
    wd_player_state state;
    wd_filling filling; /* its `seq` is that of the last call */
    double due, last_delta;

    /* A ring by seq, of the calls that are not yet both answered and echoed. */
    wd_sent_call *calls;
    uint64_t capacity, answered, echoed;
} wd_player;

typedef struct wd_beat {
    bool is_taken, paused;
    double at, time_seconds;
    uint64_t slipped, ticks, spent_us; /* from `stats`, each a running total */
} wd_beat;

typedef struct wd_pulse {
    wd_seat seat;
    bool has_stats, is_asking;
    double rate_hz, ask_by;
    wd_beat first, last; /* `first` is the measurement's */
} wd_pulse;

typedef struct wd_tally {
    const char *during, *code;
    uint64_t count;
    wd_error first;
} wd_tally;

struct wd_load {
    const wd_plan *plan;
    int epoll;
    wd_pulse pulse;
    wd_player *players;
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
    WD_VECTOR(wd_tally) errors;
};

static inline bool wd_load_measures(const wd_load *load, double time) {
    return time >= load->from && time < load->until;
}

/* It takes `first` over, which has joined the world. Free it with wd_load_destroy. */
wd_load *wd_load_run(const wd_plan *plan, wd_client *first);
void wd_load_destroy(wd_load *load);
void wd_load_note_error(wd_load *load, const char *during, const wd_error *error);

/* After anything that may have changed what its client waits for. */
void wd_seat_watch(wd_load *load, wd_seat *seat);

void wd_player_start(wd_load *load, wd_player *player, double due);
void wd_player_call(wd_player *player, double due);
void wd_player_fail(wd_player *player, const wd_error *error);

/* Counts what it still waits for, and closes it. */
void wd_player_end(wd_player *player);

void wd_pulse_start(wd_load *load, wd_client *first);
void wd_pulse_ask(wd_load *load);

/* Both are from the first beat to the last, and zero if there was no tick between them. */
double wd_pulse_ticks_per_second(const wd_pulse *pulse);
double wd_pulse_mean_tick_us(const wd_pulse *pulse);

wd_data *wd_load_results(const wd_load *load);
void wd_results_show(const wd_data *results);

#endif
