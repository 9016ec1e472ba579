/* A connection that makes no writes, and so is answered at once, asks how far the world has got. */
#include "bench/load.h"

static const double BETWEEN_BEATS_SECONDS = 0.5, PROMPT_SECONDS = 0.05;

static void on_beat(void *user, const wd_data *result, const wd_error *error) {
    wd_load *load = user;
    wd_pulse *pulse = &load->pulse;
    const wd_data *clock = pulse->has_stats ? wd_data_get(result, "tick") : result;
    pulse->is_asking = false;
    if (error) {
        return;
    }
    pulse->previous = pulse->last;
    pulse->last = (wd_beat){true, wd_data_bool(wd_data_get(clock, "paused")), wd_seconds_now(),
                            wd_data_float(wd_data_get(clock, "time")),
                            wd_data_uint(wd_data_get(clock, "slipped"))};
    pulse->p50_us = wd_data_float(wd_data_get(clock, "p50_us"));
    pulse->p99_us = wd_data_float(wd_data_get(clock, "p99_us"));
    pulse->max_us = wd_data_float(wd_data_get(clock, "max_us"));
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

double wd_pulse_ticks_per_second(const wd_pulse *pulse, const wd_beat *since) {
    double seconds = pulse->last.at - since->at;
    return since->is_taken && seconds > 0
               ? (pulse->last.time_seconds - since->time_seconds) * pulse->rate_hz / seconds
               : 0;
}
