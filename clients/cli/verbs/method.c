/* A verb that is a method of the daemon. */
#include "core/arguments.h"
#include "output/display.h"
#include "output/report.h"
#include "output/show.h"
#include "remote/daemon.h"
#include "remote/reply.h"
#include "verbs/verbs.h"

/* Every connection joins, and may only once, so this verb only says how. */
static bool is_join(const wd_verb *verb) {
    return strcmp(verb->name, "join") == 0;
}

static void show_result(const wd_verb *verb, wd_client *client, const wd_data *args,
                        const wd_data *result) {
    switch (verb->view) {
    case WD_VIEW_PLAIN: wd_show(result); break;
    case WD_VIEW_FIGURES: wd_show_figures(result, verb->columns ? verb->columns : ""); break;
    case WD_VIEW_SCHEMA: wd_show_schema(result); break;
    case WD_VIEW_PAGE: {
        wd_data *schema = wd_client_call(client, NULL, "schema()");
        wd_show_page(result, args, schema);
        wd_data_free(schema);
    }
    }
}

static void show_note(const char *note, const wd_data *args) {
    const char *gap = strstr(note, "$1");
    if (gap) {
        wd_report("%.*s%s%s", (int)(gap - note), note, wd_data_text(wd_data_at(args, 0)), gap + 2);
    } else {
        wd_report("%s", note);
    }
}

static wd_data *ask(const wd_verb *verb, wd_client *client, const wd_data *args, wd_error *error) {
    wd_reply reply = {0};
    wd_progress progress = wd_progress_begin(verb->name, NULL);
    WD_ASK(client, &reply, "%s(...%p)", verb->name, (const void *)args);
    wd_data *result = wd_reply_wait(&reply, client, &progress, error);
    wd_progress_erase(&progress);
    return result;
}

static int call(const wd_verb *verb, const wd_command_line *line, wd_client *client,
                const wd_data *args) {
    wd_error error;
    wd_data *result =
        is_join(verb) ? wd_data_copy(wd_client_joined(client)) : ask(verb, client, args, &error);
    if (!result) {
        return wd_report_failure(line, &error, wd_client_refusal(client));
    }
    if (wd_line_switch(line, "json")) {
        wd_display_json(result);
    } else {
        show_result(verb, client, args, result);
        if (verb->note) {
            show_note(verb->note, args);
        }
    }
    wd_data_free(result);
    return WD_EXIT_OK;
}

int wd_run_method(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    wd_data *args = wd_read_arguments(verb, line, NULL, &error);
    if (!args) {
        return wd_report_usage(verb, &error);
    }
    wd_client_def def = {.no_reconnect = true};
    if (is_join(verb)) {
        def.world = wd_data_text(wd_data_at(args, 0));
        def.join_args = wd_data_get(args, "1.args");
        def.ack_applied = strcmp(wd_data_text(wd_data_get(args, "1.ack")), "applied") == 0;
    }
    int status;
    wd_client *client = NULL;
    if (verb->needs_no_world) {
        /* The chosen world may be just the one that is not there. */
        client = wd_daemon_open(line, def, &error);
        def.world = !client && error.code == WD_NOT_FOUND ? WD_MAIN_WORLD : NULL;
    }
    client = client ? client : wd_daemon_connect(verb, line, def, &status);
    if (client) {
        status = call(verb, line, client, args);
    }
    wd_client_close(client);
    wd_data_free(args);
    return status;
}
