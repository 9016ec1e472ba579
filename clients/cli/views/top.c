/* worldctl top: the figures of stats, systems and clients, again and again. */
#include <math.h>

#include "output/display.h"
#include "output/progress.h"
#include "output/report.h"
#include "output/screen.h"
#include "output/table.h"
#include "output/terminal.h"
#include "remote/daemon.h"

enum { SUMMARY_ROWS = 5, TABLE_FRAME_ROWS = 3, FIRST_WAIT_MS = 200, CONTROL_D = 4 };

typedef struct sample {
    wd_data *stats, *systems, *clients;
    uint64_t epoch;
    double seconds;
} sample;

static void free_sample(sample *self) {
    wd_data_free(self->stats);
    wd_data_free(self->systems);
    wd_data_free(self->clients);
    *self = (sample){0};
}

static bool take_sample(wd_client *client, sample *self, wd_error *error) {
    self->stats = wd_client_call(client, error, "stats()");
    self->seconds = wd_seconds_now();
    self->epoch = wd_data_uint(wd_data_get(wd_client_joined(client), "epoch"));
    self->systems = self->stats ? wd_client_call(client, error, "systems()") : NULL;
    self->clients = self->systems ? wd_client_call(client, error, "clients()") : NULL;
    return self->clients != NULL;
}

static double figure(const sample *self, const char *path) {
    return wd_data_float(wd_data_get(self->stats, path));
}

/* Counters start again when a world reopens. */
static double rate(const sample *old, const sample *now, const char *path) {
    double before = old->epoch == now->epoch ? figure(old, path) : figure(now, path);
    return (figure(now, path) - before) / (now->seconds - old->seconds);
}

static void print_label(const char *label) {
    printf("%s%-9s%s", wd_colour_for(stdout, WD_BOLD), label, wd_colour_for(stdout, WD_PLAIN));
}

static void print_summary(const sample *old, const sample *now) {
    wd_buffer name = {0};
    wd_display_cell(&name, wd_data_get(now->stats, "world"));
    print_label("world");
    printf("%.*s: %.0f entities in %s, %.0f players, %.0f script errors\n", (int)name.size,
           name.data, figure(now, "entities"), wd_display_size(figure(now, "memory_bytes")).text,
           figure(now, "players"), figure(now, "script_errors"));
    wd_buffer_free(&name);

    print_label("ticks");
    printf("at %.0f, ", figure(now, "tick.number"));
    if (wd_data_bool(wd_data_get(now->stats, "tick.paused"))) {
        printf("%spaused%s", wd_colour_for(stdout, WD_YELLOW), wd_colour_for(stdout, WD_PLAIN));
    } else {
        printf("%.1f/s of %.0f", rate(old, now, "tick.full"), figure(now, "tick.rate"));
    }
    printf(", %.0f slipped, %.0f messages pending\n", figure(now, "tick.slipped"),
           figure(now, "messages"));
    print_label("a tick");
    printf("p50 %.2f ms, p99 %.2f ms, max %.2f ms, of %.2f ms\n", figure(now, "tick.p50_us") / 1e3,
           figure(now, "tick.p99_us") / 1e3, figure(now, "tick.max_us") / 1e3,
           1e3 / figure(now, "tick.rate"));
    print_label("commits");
    printf("%.1f/s, last %.1f ms, on disk to tick %.0f, journal %s\n",
           rate(old, now, "store.commits"), figure(now, "store.last_commit_us") / 1e3,
           figure(now, "store.durable_tick"),
           wd_display_size(figure(now, "store.journal_bytes")).text);
    print_label("traffic");
    printf("%.0f requests/s, %.0f refusals/s, %.0f events/s, %.0f deltas/s in %s/s\n",
           rate(old, now, "traffic.requests"), rate(old, now, "traffic.refusals"),
           rate(old, now, "traffic.events"), rate(old, now, "traffic.deltas"),
           wd_display_size(rate(old, now, "traffic.delta_bytes")).text);
}

typedef struct ranked {
    const wd_data *row;
    double weight;
    size_t position;
} ranked;

static int compare_ranks(const void *a, const void *b) {
    const ranked *x = a, *y = b;
    return x->weight != y->weight ? (x->weight < y->weight) - (x->weight > y->weight)
                                  : (x->position > y->position) - (x->position < y->position);
}

/* The heaviest rows first. A title is also the key of its column, but for the first. */
static void print_ranking(const wd_data *rows, const char *const *titles, size_t columns,
                          const char *first_key, const char *weight_key, size_t most_rows) {
    size_t count = wd_data_count(rows), shown = WD_MIN(count, most_rows);
    if (count == 0) {
        return;
    }
    ranked *order = wd_alloc_zeroed(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        const wd_data *row = wd_data_at(rows, i);
        order[i] = (ranked){row, wd_data_float(wd_data_get(row, weight_key)), i};
    }
    wd_sort(order, count, sizeof *order, compare_ranks);
    wd_text_table table = wd_text_table_headed(titles, columns);
    for (size_t i = 0; i < shown; i++) {
        for (size_t j = 0; j < columns; j++) {
            wd_text_table_add_figure(&table, titles[j],
                                     wd_data_get(order[i].row, j ? titles[j] : first_key));
        }
    }
    putchar('\n');
    wd_text_table_print(&table);
    if (shown < count) {
        printf("and %zu more\n", count - shown);
    }
    free(order);
}

static void print_frame(const sample *old, const sample *now, bool fills_screen) {
    static const char *const system_titles[] = {"system", "mean_us", "last_us", "max_us",
                                                "runs",   "errors",  "enabled"};
    static const char *const client_titles[] = {"client", "identity", "role", "subscriptions",
                                                "unsent_bytes"};
    size_t rows = fills_screen ? wd_terminal_size_of(stdout).rows : 0, room = SIZE_MAX;
    if (rows) {
        room = rows - WD_MIN(rows, SUMMARY_ROWS + 2 * TABLE_FRAME_ROWS + 1);
    }
    size_t system_rows =
        WD_MIN(wd_data_count(now->systems), room - WD_MIN(wd_data_count(now->clients), room / 3));
    print_summary(old, now);
    print_ranking(now->systems, system_titles, WD_COUNT(system_titles), "name", "mean_us",
                  system_rows);
    print_ranking(now->clients, client_titles, WD_COUNT(client_titles), "id", "unsent_bytes",
                  room - system_rows);
}

static void print_json(const sample *now) {
    wd_data *frame = wd_data_make(NULL, "{stats: %p, systems: %p, clients: %p}", (void *)now->stats,
                                  (void *)now->systems, (void *)now->clients);
    wd_display_json(frame);
    wd_data_free(frame);
}

static bool run(wd_client *client, bool json, uint64_t frames, int interval_ms, wd_error *error) {
    sample old = {0}, now = {0};
    bool good = take_sample(client, &old, error);
    bool fills_screen = good && !json && frames == UINT64_MAX && wd_screen_enter();
    for (uint64_t frame = 0; good && frame < frames && fflush(stdout) == 0; frame++) {
        char key = wd_screen_wait(frame ? interval_ms : WD_MIN(interval_ms, FIRST_WAIT_MS));
        if (key == 'q' || key == CONTROL_D || !(good = take_sample(client, &now, error))) {
            break;
        }
        if (fills_screen) {
            wd_screen_clear();
        } else if (frame && !json) {
            putchar('\n');
        }
        if (json) {
            print_json(&now);
        } else {
            print_frame(&old, &now, fills_screen);
        }
        if (fills_screen) {
            printf("%sq quits%s", wd_colour_for(stdout, WD_FAINT), wd_colour_for(stdout, WD_PLAIN));
        }
        free_sample(&old);
        old = now;
        now = (sample){0};
    }
    if (fills_screen) {
        wd_screen_leave();
    }
    free_sample(&old);
    free_sample(&now);
    return good;
}

static int run_top(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    uint64_t frames = UINT64_MAX;
    double seconds = 1;
    if (!wd_line_count(line, "limit", &frames, &error) ||
        !wd_line_seconds(line, "interval", &seconds, &error)) {
        return wd_report_usage(verb, &error);
    }
    int status = WD_EXIT_OK;
    wd_client *client = wd_daemon_connect(verb, line, (wd_client_def){0}, &status);
    if (client && !run(client, wd_line_switch(line, "json"), frames,
                       (int)fmin(ceil(seconds * 1000), INT32_MAX), &error)) {
        status = wd_report_failure(line, &error, NULL);
    }
    wd_client_close(client);
    return status;
}

const wd_verb wd_verb_top = {
    .name = "top",
    .summary = "Show live figures of ticks, systems, clients and commits",
    .options = WD_PARAMETERS(
        WD_PARAMETER("interval", WD_TAKES_NUMBER, "SECONDS", "Between frames (1)"),
        WD_PARAMETER("limit", WD_TAKES_NUMBER, "N", "Print this many frames, and stop")),
    .examples = WD_EXAMPLES("", "--limit 1"),
    .run = run_top,
};
