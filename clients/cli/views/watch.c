/* worldctl watch: a line for each change to a live copy, and for each event. */
#include <stdio.h>

#include "core/arguments.h"
#include "output/display.h"
#include "output/report.h"
#include "remote/daemon.h"

typedef struct watcher {
    const wd_command_line *line;
    wd_copy *copy;
    uint64_t lines_left;
    bool cut_off;
    int status;
} watcher;

static void stop(watcher *self, const wd_error *error) {
    self->status = wd_report_failure(self->line, error, NULL);
    self->lines_left = 0;
}

/* Frees `subject`: an entity, or an event's name. */
static void print_line(watcher *self, uint64_t tick, const char *kind, const char *subject_key,
                       wd_data *subject, const char *detail_key, const wd_data *detail) {
    if (self->lines_left && wd_line_switch(self->line, "json")) {
        wd_data *record =
            wd_data_make(NULL, "{tick: %" PRIu64 ", kind: %s, %s: %p, %s: %p}", tick, kind,
                         subject_key, (void *)subject, detail_key, (const void *)detail);
        wd_display_json(record);
        wd_data_free(record);
    } else if (self->lines_left) {
        wd_buffer out = {0};
        wd_buffer_printf(&out, "tick %-7" PRIu64 " %-6s  ", tick, kind);
        wd_display_cell(&out, subject);
        if (wd_data_kind_of(detail) != WD_DATA_NIL) {
            wd_buffer_printf(&out, "  ");
            wd_display_value(&out, detail);
        }
        printf("%.*s\n", (int)out.size, out.data);
        wd_buffer_free(&out);
    }
    self->lines_left -= self->lines_left > 0;
    wd_data_free(subject);
}

static void print_change(watcher *self, const char *kind, uint64_t entity, const char *detail_key,
                         const wd_data *detail) {
    print_line(self, wd_copy_status_of(self->copy).tick, kind, "entity",
               wd_data_make(NULL, "%" PRIu64, entity), detail_key, detail);
}

static void on_enter(void *user, uint64_t entity, const wd_data *values) {
    print_change(user, "enter", entity, "values", values);
}

static void on_change(void *user, uint64_t entity, const char *component, const wd_data *value) {
    wd_data *detail = value ? wd_data_make(NULL, "{%s: %p}", component, (const void *)value)
                            : wd_data_make(NULL, "[%s]", component);
    print_change(user, value ? "update" : "unset", entity, value ? "values" : "components", detail);
    wd_data_free(detail);
}

static void on_leave(void *user, uint64_t entity, const wd_data *values, bool destroyed) {
    watcher *self = user;
    print_change(self, destroyed ? "gone" : "leave", entity, "values",
                 wd_line_switch(self->line, "json") ? values : NULL);
}

static void on_event(void *user, const char *name, const wd_data *payload, uint64_t tick) {
    print_line(user, tick, "event", "name", wd_data_make(NULL, "%s", name), "payload", payload);
}

static void on_refused(void *user, const wd_error *error) {
    stop(user, error);
}

static void on_state(void *user, wd_client *client, wd_client_state state, const wd_error *why) {
    (void)client;
    watcher *self = user;
    if (!self->copy) {
        return;
    }
    if (state == WD_CLIENT_CLOSED) {
        stop(self, why);
    } else if (state == WD_CLIENT_READY) {
        wd_report("connected again");
    } else if (!self->cut_off) {
        wd_report("%s; trying again", why->message);
    }
    self->cut_off = state != WD_CLIENT_READY;
}

static void follow(watcher *self, wd_client *client, bool plain, const wd_data *args) {
    wd_copy_def def = {.plain = plain,
                       .user = self,
                       .on_enter = on_enter,
                       .on_change = on_change,
                       .on_leave = on_leave,
                       .on_refused = on_refused};
    wd_error error;
    self->copy = wd_client_subscribe(client, &def, &error, "...%p", (const void *)args);
    if (!self->copy) {
        stop(self, &error);
    }
    while (self->lines_left && fflush(stdout) == 0) {
        wd_client_poll(client, -1);
    }
}

static bool read_settings(watcher *self, bool *plain, wd_error *error) {
    const char *format = wd_line_flag(self->line, "format");
    *plain = format && strcmp(format, "plain") == 0;
    self->lines_left = UINT64_MAX;
    if (!wd_line_count(self->line, "limit", &self->lines_left, error)) {
        return false;
    }
    return !format || wd_words_have("plain packed", format) ||
           wd_fail(error, WD_BAD_REQUEST, "--format is plain or packed");
}

static int run_watch(const wd_verb *verb, const wd_command_line *line) {
    watcher self = {.line = line};
    wd_error error;
    bool plain;
    wd_data *args = read_settings(&self, &plain, &error)
                        ? wd_read_arguments(verb, line, "select rate margin", &error)
                        : NULL;
    if (!args) {
        return wd_report_usage(verb, &error);
    }
    wd_client_def def = {.user = &self, .on_state = on_state, .on_event = on_event};
    wd_client *client = wd_daemon_connect(verb, line, def, &self.status);
    if (client) {
        follow(&self, client, plain, args);
    }
    wd_client_close(client);
    wd_data_free(args);
    return self.status;
}

const wd_verb wd_verb_watch = {
    .name = "watch",
    .summary = "Print what matches, and then each change and event",
    .args = WD_PARAMETERS(WD_PARAMETER_subscribe_query),
    .options = WD_PARAMETERS(WD_PARAMETER_subscribe_select, WD_PARAMETER_subscribe_rate,
                             WD_PARAMETER_subscribe_margin, WD_PARAMETER_subscribe_format,
                             WD_PARAMETER("limit", WD_TAKES_NUMBER, "N", "At most this many")),
    .examples = WD_EXAMPLES("--all Goblin --select Health --limit 5"),
    .run = run_watch,
};
