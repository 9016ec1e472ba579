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
    wd_pulse *pulse = &load->pulse;
    const wd_data *clock = pulse->has_stats ? wd_data_get(result, "tick") : result;
    pulse->is_asking = false;
    if (error) {
        return;
    }
    pulse->last = (wd_beat){.is_taken = true,
                            .paused = wd_data_bool(wd_data_get(clock, "paused")),
                            .at = wd_seconds_now(),
                            .time_seconds = wd_data_float(wd_data_get(clock, "time")),
                            .slipped = wd_data_uint(wd_data_get(clock, "slipped")),
                            .ticks = wd_data_uint(wd_data_get(clock, "number")),
                            .spent_us = sum_of(wd_data_get(clock, "spent_us"))};
    /* One that was held up would hide the hold-up, so the beat before it then stays the first. */
    if (!pulse->first.is_taken || pulse->last.at <= load->from + PROMPT_SECONDS) {
        pulse->first = pulse->last;
    }
}

void wd_pulse_start(wd_load *load, wd_client *first) {
    const wd_data *joined = wd_client_joined(first);
    load->pulse = (wd_pulse){
        .seat = {.client = first, .watched.fd = -1},
        .has_stats = wd_words_have("admin viewer", wd_data_text(wd_data_get(joined, "role"))),
        .rate_hz = wd_data_float(wd_data_get(joined, "tick_rate"))};
}

void wd_pulse_ask(wd_load *load) {
    wd_pulse *pulse = &load->pulse;
    pulse->ask_by = wd_seconds_now() + BETWEEN_BEATS_SECONDS;
    pulse->is_asking = pulse->has_stats
                           ? wd_client_send(pulse->seat.client, on_beat, load, NULL, "stats()")
                           : wd_client_send(pulse->seat.client, on_beat, load, NULL, "ping()");
    wd_seat_watch(load, &pulse->seat);
}

double wd_pulse_ticks_per_second(const wd_pulse *pulse) {
    double seconds = pulse->last.at - pulse->first.at;
    return seconds > 0
               ? (pulse->last.time_seconds - pulse->first.time_seconds) * pulse->rate_hz / seconds
               : 0;
}

/* The percentiles in `stats` will not do: they reach back to before the load. */
double wd_pulse_mean_tick_us(const wd_pulse *pulse) {
    uint64_t ticks = pulse->last.ticks - pulse->first.ticks;
    return ticks ? (double)(pulse->last.spent_us - pulse->first.spent_us) / (double)ticks : 0;
}
