#include <math.h>
#include <stdio.h>

#include "bench/load.h"
#include "output/display.h"
#include "output/table.h"
#include "output/terminal.h"

static const double BUSIEST_SHARE = 0.9, LATEST_SECONDS = 0.01;

static double ms_at(const wd_histogram *histogram, double share) {
    return round(wd_histogram_seconds(histogram, share) * 1e6) / 1e3;
}

static wd_data *percentiles(const wd_histogram *times) {
    return times->count
               ? wd_data_make(NULL,
                              "{count: %" PRIu64 ", p50: %f, p90: %f, p99: %f, p999: %f, max: %f}",
                              times->count, ms_at(times, 0.5), ms_at(times, 0.9),
                              ms_at(times, 0.99), ms_at(times, 0.999), ms_at(times, 1))
               : NULL;
}

static wd_data *ticks(const wd_load *load) {
    const wd_monitor *monitor = &load->monitor;
    double measured_hz = wd_monitor_ticks_per_second(monitor);
    double seconds = monitor->last.at - monitor->first.at;
    uint64_t slipped = monitor->last.slipped - monitor->first.slipped;
    if (seconds <= 0) {
        return NULL;
    }
    /* A sample may come just before or just after a tick. */
    double behind_ticks = (monitor->rate_hz - measured_hz) * seconds;
    bool held =
        !monitor->first.paused && !monitor->last.paused &&
        (load->cut_short || monitor->last.at >= load->until) &&
        (monitor->has_stats ? slipped == 0 : behind_ticks <= 2 + monitor->rate_hz * seconds / 100);
    wd_data *known = monitor->has_stats
                         ? wd_data_make(NULL, "[%" PRIu64 ", %f]", slipped,
                                        round(wd_monitor_mean_tick_us(monitor)) / 1e3)
                         : NULL;
    wd_data *all = wd_data_make(
        NULL,
        "{held: bool(%d), paused: bool(%d), rate: %f, measured: %f, slipped: %p, mean_ms: %p}",
        held, monitor->last.paused, monitor->rate_hz, measured_hz,
        (const void *)wd_data_at(known, 0), (const void *)wd_data_at(known, 1));
    wd_data_free(known);
    return all;
}

static wd_data *errors(const wd_load *load) {
    wd_data *list = wd_data_list(NULL, 0);
    for (size_t i = 0; i < load->errors.count; i++) {
        const wd_error_count *count = &load->errors.items[i];
        wd_data *longer = wd_data_make(
            NULL, "[...%p, {during: %s, code: %s, count: %" PRIu64 ", first: %s}]", (void *)list,
            count->during, count->code, count->count, count->first.message);
        wd_data_free(list);
        list = longer;
    }
    return list;
}

static wd_data *generator(const wd_load *load, double seconds) {
    double share = seconds > 0 ? load->cpu_seconds / seconds : 0;
    bool saturated =
        share > BUSIEST_SHARE || wd_histogram_seconds(&load->lateness, 0.99) > LATEST_SECONDS;
    return wd_data_make(NULL, "{saturated: bool(%d), cpu_share: %f, late_p99_ms: %f}", saturated,
                        share, ms_at(&load->lateness, 0.99));
}

wd_data *wd_load_results(const wd_load *load) {
    double seconds = load->until - load->from;
    const char *keys[] = {"seconds",      "cut_short", "players",   "calls",
                          "received",     "join_ms",   "reply_ms",  "delta_delay_ms",
                          "delta_gap_ms", "tick",      "generator", "errors"};
    wd_data *values[] = {
        wd_data_make(NULL, "%f", seconds),
        wd_data_make(NULL, "%s", load->cut_short),
        wd_data_make(NULL, "{asked: %" PRIu64 ", joined: %zu, lost: %zu}", load->plan->players,
                     load->joined, load->joined - load->playing),
        wd_data_make(NULL,
                     "{sent: %" PRIu64 ", ok: %" PRIu64 ", failed: %" PRIu64
                     ", unanswered: %" PRIu64 ", no_delta: %" PRIu64 ", skipped: %" PRIu64 "}",
                     load->sent, load->answered, load->failed, load->unanswered, load->unechoed,
                     load->skipped),
        wd_data_make(NULL, "{bytes: %" PRIu64 ", deltas: %" PRIu64 ", events: %" PRIu64 "}",
                     load->bytes, load->deltas, load->events),
        percentiles(&load->joins),
        percentiles(&load->replies),
        percentiles(&load->delta_delays),
        percentiles(&load->delta_gaps),
        ticks(load),
        generator(load, seconds),
        errors(load),
    };
    wd_data *results = wd_data_map(keys, values, WD_COUNT(keys));
    for (size_t i = 0; i < WD_COUNT(values); i++) {
        wd_data_free(values[i]);
    }
    return results;
}

static double figure(const wd_data *results, const char *path) {
    return wd_data_float(wd_data_get(results, path));
}

static void show_count(const wd_data *results, const char *path, const char *words) {
    if (figure(results, path) > 0) {
        printf(", %s%.0f %s%s", wd_colour_for(stdout, WD_RED), figure(results, path), words,
               wd_colour_for(stdout, WD_PLAIN));
    }
}

static void show_totals(const wd_data *results) {
    double seconds = fmax(figure(results, "seconds"), 1e-9);
    double player_seconds = seconds * fmax(figure(results, "players.joined"), 1);
    double bytes = figure(results, "received.bytes"), sent = figure(results, "calls.sent");
    printf("players   %.0f of %.0f joined, and were measured for %.1f s",
           figure(results, "players.joined"), figure(results, "players.asked"), seconds);
    show_count(results, "players.lost", "lost");
    printf("\ncalls     %.0f sent (%.0f a second), %.0f ok", sent, sent / seconds,
           figure(results, "calls.ok"));
    show_count(results, "calls.failed", "failed");
    show_count(results, "calls.unanswered", "unanswered");
    show_count(results, "calls.no_delta", "with no delta");
    show_count(results, "calls.skipped", "skipped");
    printf("\nreceived  %s; each player %s, %.1f deltas and %.1f events a second\n",
           wd_display_size(bytes).text, wd_display_size(round(bytes / player_seconds)).text,
           figure(results, "received.deltas") / player_seconds,
           figure(results, "received.events") / player_seconds);
}

static void show_ticks(const wd_data *tick) {
    bool held = wd_data_bool(wd_data_get(tick, "held"));
    if (wd_data_kind_of(tick) == WD_DATA_NIL || wd_data_bool(wd_data_get(tick, "paused"))) {
        puts(wd_data_count(tick) ? "ticks     the world is paused" : "ticks     not known");
        return;
    }
    printf("ticks     %s%s %g Hz%s: %.1f a second", wd_colour_for(stdout, held ? WD_GREEN : WD_RED),
           held ? "held" : "did not hold", figure(tick, "rate"), wd_colour_for(stdout, WD_PLAIN),
           figure(tick, "measured"));
    show_count(tick, "slipped", "slipped");
    if (figure(tick, "mean_ms") > 0) {
        printf("; each took %.1f ms on average", figure(tick, "mean_ms"));
    }
    putchar('\n');
}

static void show_times(const wd_data *results) {
    static const char *const titles[] = {"ms", "count", "p50", "p90", "p99", "p99.9", "max"};
    static const char *const rows[][2] = {{"join", "join_ms"},
                                          {"reply", "reply_ms"},
                                          {"delta delay", "delta_delay_ms"},
                                          {"delta gap", "delta_gap_ms"}};
    printf("\n%s%-11s", wd_colour_for(stdout, WD_BOLD), titles[0]);
    for (size_t i = 1; i < WD_COUNT(titles); i++) {
        printf(" %9s", titles[i]);
    }
    puts(wd_colour_for(stdout, WD_PLAIN));
    for (size_t row = 0; row < WD_COUNT(rows); row++) {
        const wd_data *times = wd_data_get(results, rows[row][1]);
        for (size_t i = 0, count = wd_data_count(times); i < count; i++) {
            printf("%-*s %9.*f%s", i ? 0 : 11, i ? "" : rows[row][0], i > 0,
                   wd_data_float(wd_data_at(times, i)), i + 1 == count ? "\n" : "");
        }
    }
}

static void show_errors(const wd_data *list) {
    static const char *const titles[] = {"during", "code", "count", "first"};
    if (wd_data_count(list) == 0) {
        return;
    }
    wd_text_table table = wd_text_table_headed(titles, WD_COUNT(titles));
    for (size_t row = 0; row < wd_data_count(list); row++) {
        for (size_t i = 0; i < WD_COUNT(titles); i++) {
            wd_text_table_add(&table, wd_data_get(wd_data_at(list, row), titles[i]));
        }
    }
    putchar('\n');
    wd_text_table_print(&table);
}

void wd_results_show(const wd_data *results) {
    show_totals(results);
    show_ticks(wd_data_get(results, "tick"));
    show_times(results);
    show_errors(wd_data_get(results, "errors"));
}
