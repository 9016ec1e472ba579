/* A connection that makes no writes, and so is answered at once, asks how far the world has got. */
#include "bench/load.h"

static const double BETWEEN_BEATS_SECONDS = 0.5, PROMPT_SECONDS = 0.05;

static uint64_t sum_of(const wd_data *numbers) {
    uint64_t sum = 0;
    for (size_t i = 0; i < wd_data_count(numbers); i++) {
        sum += wd_data_uint(wd_data_at(numbers, i));
    }
    return sum;
}

static void on_beat(void *user, const wd_data *result, const wd_error *error) {
    wd_load *load = user;
    wd_monitor *monitor = &load->monitor;
    const wd_data *clock = monitor->has_stats ? wd_data_get(result, "tick") : result;
    monitor->is_asking = false;
    if (error) {
        return;
    }
    monitor->last = (wd_sample){.is_taken = true,
                                .paused = wd_data_bool(wd_data_get(clock, "paused")),
                                .at = wd_seconds_now(),
                                .time_seconds = wd_data_float(wd_data_get(clock, "time")),
                                .slipped = wd_data_uint(wd_data_get(clock, "slipped")),
                                .ticks = wd_data_uint(wd_data_get(clock, "number")),
                                .spent_us = sum_of(wd_data_get(clock, "spent_us"))};
    /* One that was held up would hide the hold-up, so the sample before it then stays the first. */
    if (!monitor->first.is_taken || monitor->last.at <= load->from + PROMPT_SECONDS) {
        monitor->first = monitor->last;
    }
}

void wd_monitor_start(wd_load *load, wd_client *first) {
    const wd_data *joined = wd_client_joined(first);
    load->monitor = (wd_monitor){
        .polled = {.client = first, .watched.fd = -1},
        .has_stats = wd_words_have("admin viewer", wd_data_text(wd_data_get(joined, "role"))),
        .rate_hz = wd_data_float(wd_data_get(joined, "tick_rate"))};
}

void wd_monitor_ask(wd_load *load) {
    wd_monitor *monitor = &load->monitor;
    monitor->ask_by = wd_seconds_now() + BETWEEN_BEATS_SECONDS;
    monitor->is_asking =
        monitor->has_stats ? wd_client_send(monitor->polled.client, on_beat, load, NULL, "stats()")
                           : wd_client_send(monitor->polled.client, on_beat, load, NULL, "ping()");
    wd_polled_client_watch(load, &monitor->polled);
}

double wd_monitor_ticks_per_second(const wd_monitor *monitor) {
    double seconds = monitor->last.at - monitor->first.at;
    return seconds > 0 ? (monitor->last.time_seconds - monitor->first.time_seconds) *
                             monitor->rate_hz / seconds
                       : 0;
}

/* The percentiles in `stats` will not do: they reach back to before the load. */
double wd_monitor_mean_tick_us(const wd_monitor *monitor) {
    uint64_t ticks = monitor->last.ticks - monitor->first.ticks;
    return ticks ? (double)(monitor->last.spent_us - monitor->first.spent_us) / (double)ticks : 0;
}
