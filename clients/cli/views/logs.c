/* worldctl logs: the world's recent lines, and with --follow each new one. */
#include "core/arguments.h"
#include "output/display.h"
#include "output/report.h"
#include "output/terminal.h"
#include "remote/daemon.h"

enum { PAUSE_MS = 200, LINES_AT_ONCE = 1000, TEXT_COLUMN = 19 };

typedef struct follower {
    wd_client *client;
    bool json;
    uint64_t epoch, last;
} follower;

/* A traceback keeps its lines, indented so that none passes for a line of the log. */
static void print_entry(const wd_data *entry) {
    const char *level = wd_data_text(wd_data_get(entry, "level"));
    const wd_data *text = wd_data_get(entry, "text");
    wd_colour colour = strcmp(level, "error") == 0  ? WD_RED
                       : strcmp(level, "warn") == 0 ? WD_YELLOW
                                                    : WD_FAINT;
    wd_buffer out = {0};
    wd_buffer_printf(&out, "tick %-7" PRIu64 " %s%-5s%s ", wd_data_uint(wd_data_get(entry, "tick")),
                     wd_colour_for(stdout, colour),
                     wd_words_have("debug info warn error", level) ? level : "?",
                     wd_colour_for(stdout, WD_PLAIN));
    const char *at = wd_data_text(text), *end = at + wd_data_size_bytes(text);
    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at)));) {
        wd_display_text(&out, (wd_bytes){at, (size_t)(line_end - at)});
        wd_buffer_printf(&out, "\n%*s", TEXT_COLUMN, "");
        at = line_end + 1 + (line_end[1] == '\t');
    }
    wd_display_text(&out, (wd_bytes){at, (size_t)(end - at)});
    printf("%.*s\n", (int)out.size, out.data);
    wd_buffer_free(&out);
}

static void print_entries(follower *self, const wd_data *entries) {
    for (size_t i = 0; i < wd_data_count(entries); i++) {
        (self->json ? wd_display_json : print_entry)(wd_data_at(entries, i));
        self->last = wd_data_uint(wd_data_get(wd_data_at(entries, i), "n"));
    }
}

static uint64_t epoch_of(const wd_client *client) {
    return wd_data_uint(wd_data_get(wd_client_joined(client), "epoch"));
}

static bool print_new_entries(follower *self, wd_error *error) {
    wd_data *entries = wd_client_call(self->client, error, "logs({after: %" PRIu64 ", limit: %d})",
                                      self->last, LINES_AT_ONCE);
    uint64_t first = wd_data_uint(wd_data_get(entries, "0.n"));
    if (entries && epoch_of(self->client) != self->epoch) {
        wd_report("the world has opened again");
        self->epoch = epoch_of(self->client);
        self->last = 0;
    } else if (entries) {
        if (first > self->last + 1) {
            wd_report("missed %" PRIu64 " lines; the daemon's own log has them",
                      first - self->last - 1);
        }
        print_entries(self, entries);
    }
    bool good = entries != NULL;
    wd_data_free(entries);
    return good;
}

/* Returns only if the daemon refuses, or the output fails. */
static bool follow(follower *self, wd_error *error) {
    wd_client_state known = WD_CLIENT_READY;
    while (fflush(stdout) == 0) {
        wd_client_state state = wd_client_poll(self->client, PAUSE_MS);
        if (state == WD_CLIENT_CONNECTING && known == WD_CLIENT_READY) {
            wd_report("the connection was lost; trying again");
        }
        known = state;
        if (state != WD_CLIENT_CONNECTING && !print_new_entries(self, error) &&
            (state == WD_CLIENT_CLOSED ||
             (error->code != WD_CONNECTION_LOST && error->code != WD_UNREACHABLE))) {
            return false;
        }
    }
    return true;
}

/* With `--limit 0` no line is printed, and following must still start from the newest. */
static void skip_to_newest(follower *self) {
    wd_data *newest = wd_client_call(self->client, NULL, "logs({limit: 1})");
    self->last = wd_data_uint(wd_data_get(newest, "0.n"));
    wd_data_free(newest);
}

static bool print_log(follower *self, const wd_data *options, bool follows, wd_error *error) {
    self->epoch = epoch_of(self->client);
    if (follows) {
        skip_to_newest(self);
    }
    wd_data *entries = wd_client_call(self->client, error, "logs(%p)", (const void *)options);
    if (!entries) {
        return false;
    }
    if (self->json && !follows) {
        wd_display_json(entries);
    } else if (wd_data_count(entries) || follows) {
        print_entries(self, entries);
    } else {
        wd_report("the log has no lines; --follow waits for some");
    }
    wd_data_free(entries);
    return !follows || follow(self, error);
}

static int run_logs(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    wd_data *options = wd_read_options(verb, line, "limit after", &error);
    if (!options) {
        return wd_report_usage(verb, &error);
    }
    int status = WD_EXIT_OK;
    bool follows = wd_line_switch(line, "follow");
    follower self = {
        .client = wd_daemon_connect(verb, line, (wd_client_def){.no_reconnect = !follows}, &status),
        .json = wd_line_switch(line, "json")};
    if (self.client && !print_log(&self, options, follows, &error)) {
        status = wd_report_failure(line, &error, NULL);
    }
    wd_client_close(self.client);
    wd_data_free(options);
    return status;
}

const wd_verb wd_verb_logs = {
    .name = "logs",
    .summary = "Show the world's recent log lines",
    .options =
        WD_PARAMETERS(WD_PARAMETER_logs_limit, WD_PARAMETER_logs_after,
                      WD_PARAMETER("follow", WD_TAKES_NOTHING, "", "Go on to print each new line")),
    .examples = WD_EXAMPLES("--limit 20", "--follow"),
    .run = run_logs,
};
