/* Simulated time, and when the next tick is due. Both are worked out from a count of ticks, never
 * added up, so neither drifts. */
#ifndef ENGINE_CLOCK_H
#define ENGINE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum { WD_USUAL_RATE_HZ = 30, WD_TIMED_TICKS = 1024 };

/* The parts of a tick, in order. */
typedef enum wd_tick_phase {
    WD_PHASE_REQUESTS,
    WD_PHASE_MESSAGES,
    WD_PHASE_SYSTEMS,
    WD_PHASE_SETTLING,
    WD_PHASE_DELTAS,
    WD_PHASE_TIDYING,
    WD_PHASE_COUNT
} wd_tick_phase;

typedef struct wd_clock {
    uint32_t rate_hz;
    uint32_t own_rate_hz, forced_rate_hz; /* the world's and the daemon's, before the game's */
    uint64_t full_ticks;
    double base_seconds; /* when the rate last changed, */
    uint64_t base_ticks; /* and the full ticks by then */
    bool paused;
    bool stays_paused; /* after a restart */

    uint64_t origin_ns, ticks_since_origin;
    uint64_t slipped_ticks;

    uint32_t durations_ns[WD_TIMED_TICKS]; /* a ring */
    uint64_t timed_ticks;
    uint64_t spent_ns[WD_PHASE_COUNT], phase_began_ns;
} wd_clock;

double wd_clock_seconds(const wd_clock *clock);
void wd_clock_set_rate(wd_clock *clock, uint32_t rate_hz, uint64_t now_ns);

/* The next tick is then one period from now. */
void wd_clock_restart(wd_clock *clock, uint64_t now_ns);
uint64_t wd_clock_due_ns(const wd_clock *clock);

/* Counts off the tick that is due. If more than `catch_up_ticks` others are too, they slip. */
void wd_clock_take_tick(wd_clock *clock, uint64_t now_ns, uint64_t catch_up_ticks);

/* Counts off every tick that is due, and returns how many. */
uint64_t wd_clock_take_all(wd_clock *clock, uint64_t now_ns);

void wd_clock_note_duration(wd_clock *clock, uint64_t duration_ns);

/* For work that belongs to the last tick, though it comes after it. */
void wd_clock_add_to_duration(wd_clock *clock, uint64_t extra_ns);

/* Of the recent ticks; a `share` of 1 gives the longest. */
double wd_clock_percentile_us(const wd_clock *clock, double share);

#endif
