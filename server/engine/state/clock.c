#include "state/clock.h"

#include "state/state.h"

double wd_clock_seconds(const wd_clock *clock) {
    return clock->base_seconds + (double)(clock->full_ticks - clock->base_ticks) / clock->rate_hz;
}

void wd_clock_set_rate(wd_clock *clock, uint32_t rate_hz, uint64_t now_ns) {
    if (rate_hz != clock->rate_hz) {
        clock->base_seconds = wd_clock_seconds(clock);
        clock->base_ticks = clock->full_ticks;
        clock->rate_hz = rate_hz;
        wd_clock_restart(clock, now_ns);
    }
}

void wd_clock_restart(wd_clock *clock, uint64_t now_ns) {
    clock->origin_ns = now_ns;
    clock->ticks_since_origin = 0;
}

uint64_t wd_clock_due_ns(const wd_clock *clock) {
    return clock->origin_ns + (clock->ticks_since_origin + 1) * WD_SECOND_NS / clock->rate_hz;
}

void wd_clock_take_tick(wd_clock *clock, uint64_t now_ns, uint64_t catch_up_ticks) {
    uint64_t also_due = (now_ns - wd_clock_due_ns(clock)) / (WD_SECOND_NS / clock->rate_hz);
    uint64_t slipped = also_due > catch_up_ticks ? also_due - catch_up_ticks : 0;
    clock->slipped_ticks += slipped;
    clock->ticks_since_origin += 1 + slipped;
    clock->origin_ns += clock->ticks_since_origin / clock->rate_hz * WD_SECOND_NS;
    clock->ticks_since_origin %= clock->rate_hz;
}

uint64_t wd_clock_take_all(wd_clock *clock, uint64_t now_ns) {
    if (now_ns < wd_clock_due_ns(clock)) {
        return 0;
    }
    uint64_t slipped_before = clock->slipped_ticks;
    wd_clock_take_tick(clock, now_ns, 0);
    uint64_t ticks = 1 + clock->slipped_ticks - slipped_before;
    clock->slipped_ticks = slipped_before;
    return ticks;
}

void wd_clock_note_duration(wd_clock *clock, uint64_t duration_ns) {
    clock->durations_ns[clock->timed_ticks++ % WD_TIMED_TICKS] =
        (uint32_t)WD_MIN(duration_ns, UINT32_MAX);
}

void wd_clock_add_to_duration(wd_clock *clock, uint64_t extra_ns) {
    if (clock->timed_ticks) {
        uint32_t *last = &clock->durations_ns[(clock->timed_ticks - 1) % WD_TIMED_TICKS];
        *last = (uint32_t)WD_MIN(*last + extra_ns, UINT32_MAX);
    }
}

static int compare_durations(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

double wd_clock_percentile_us(const wd_clock *clock, double share) {
    uint32_t sorted[WD_TIMED_TICKS];
    size_t count = WD_MIN(clock->timed_ticks, WD_TIMED_TICKS);
    memcpy(sorted, clock->durations_ns, sizeof sorted);
    wd_sort(sorted, count, sizeof *sorted, compare_durations);
    return count ? sorted[(size_t)(share * (double)(count - 1))] / 1e3 : 0;
}
