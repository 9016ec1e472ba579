/* worldctl profile: the lines of a game, and its calls of the world, that its ticks go to. */
#include "core/arguments.h"
#include "output/display.h"
#include "output/report.h"
#include "output/table.h"
#include "remote/daemon.h"

enum { USUAL_SECONDS = 5, PAUSE_MS = 250, SHOWN_ROWS = 20 };

static double us_of(const wd_data *row) {
    return wd_data_float(wd_data_get(row, "us"));
}

static void print_rows(const wd_data *profile) {
    static const char *const titles[] = {"share", "per tick", "line", "call", "within"};
    const wd_data *rows = wd_data_get(profile, "rows");
    uint64_t ticks = wd_data_uint(wd_data_get(profile, "ticks"));
    double total_us = 0, per_tick = 1e-3 / (double)WD_MAX(ticks, 1);
    for (size_t i = 0; i < wd_data_count(rows); i++) {
        total_us += us_of(wd_data_at(rows, i));
    }
    printf("Lua took %.3f ms a tick, over %" PRIu64 " ticks\n", total_us * per_tick, ticks);
    wd_text_table table = wd_text_table_headed(titles, WD_COUNT(titles));
    for (size_t i = 0; i < WD_MIN(wd_data_count(rows), SHOWN_ROWS); i++) {
        const wd_data *row = wd_data_at(rows, i);
        char text[32];
        snprintf(text, sizeof text, "%.1f%%", 100 * us_of(row) / total_us);
        wd_text_table_add_text(&table, text);
        snprintf(text, sizeof text, "%.3f ms", us_of(row) * per_tick);
        wd_text_table_add_text(&table, text);
        wd_text_table_add(&table, wd_data_get(row, "line"));
        wd_text_table_add(&table, wd_data_get(row, "call"));
        wd_text_table_add(&table, wd_data_get(row, "within"));
    }
    wd_text_table_print(&table);
}

/* The daemon ends it in time, even if worldctl is stopped. */
static wd_data *take_profile(wd_client *client, const wd_data *seconds, wd_error *error) {
    wd_data *profile = wd_client_call(client, error, "profile({seconds: %f})",
                                      seconds ? wd_data_float(seconds) : USUAL_SECONDS);
    while (wd_data_bool(wd_data_get(profile, "running"))) {
        wd_data_free(profile);
        wd_client_poll(client, PAUSE_MS);
        profile = wd_client_call(client, error, "profile()");
    }
    return profile;
}

static int run_profile(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    wd_data *options = wd_read_options(verb, line, "seconds", &error);
    if (!options) {
        return wd_report_usage(verb, &error);
    }
    int status = WD_EXIT_OK;
    wd_client *client =
        wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = true}, &status);
    wd_data *profile =
        client ? take_profile(client, wd_data_get(options, "seconds"), &error) : NULL;
    if (!profile) {
        status = client ? wd_report_failure(line, &error, NULL) : status;
    } else if (!wd_data_get(profile, "rows")) {
        wd_report("the game was reloaded, which ended the profile");
        status = WD_EXIT_REFUSED;
    } else if (wd_line_switch(line, "json")) {
        wd_display_json(profile);
    } else if (wd_data_count(wd_data_get(profile, "rows"))) {
        print_rows(profile);
    } else {
        wd_report("none of the game's Lua ran; is the world paused?");
    }
    wd_data_free(profile);
    wd_data_free(options);
    wd_client_close(client);
    return status;
}

const wd_verb wd_verb_profile = {
    .name = "profile",
    .summary = "Show which of the game's lines and calls its ticks go to",
    .options = WD_PARAMETERS(WD_PARAMETER_profile_seconds),
    .examples = WD_EXAMPLES("--seconds 0.5"),
    .run = run_profile,
};
