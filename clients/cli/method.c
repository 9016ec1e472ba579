/* A verb that is a method of the daemon. */
#include "daemon.h"
#include "method_args.h"
#include "output/display.h"
#include "output/report.h"
#include "output/show.h"
#include "reply.h"

static bool is(const wd_verb *verb, const char *name) {
    return strcmp(verb->name, name) == 0;
}

static void show_result(const wd_verb *verb, wd_client *client, const wd_data *args,
                        const wd_data *result) {
    if (is(verb, "query")) {
        wd_data *schema = wd_client_call(client, NULL, "schema()");
        wd_show_page(result, args, schema);
        wd_data_free(schema);
    } else if (is(verb, "schema")) {
        wd_show_schema(result);
    } else if (is(verb, "systems")) {
        wd_show_figures(
            result,
            "name cut stage threads enabled errors runs mean_us max_us last_us compiled parallel");
    } else if (wd_words_have("clients history worlds", verb->name)) {
        wd_show_figures(result, "");
    } else {
        wd_show(result);
    }
    if (is(verb, "subscribe")) {
        wd_report("that subscription ends with this command; 'worldctl watch' follows one");
    } else if (is(verb, "fork")) {
        wd_report("the new world is paused; 'worldctl --world %s resume' runs it",
                  wd_data_text(wd_data_at(args, 0)));
    } else if (is(verb, "restore")) {
        wd_report("what that replaced is kept too; 'worldctl history' lists it");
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
        is(verb, "join") ? wd_data_copy(wd_client_joined(client)) : ask(verb, client, args, &error);
    if (!result) {
        return wd_report_failure(line, &error, wd_client_refusal(client));
    }
    if (wd_line_switch(line, "json")) {
        wd_display_json(result);
    } else {
        show_result(verb, client, args, result);
    }
    wd_data_free(result);
    return WD_EXIT_OK;
}

int wd_run_method(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    wd_data *args = wd_method_args(verb, line, verb->options, &error);
    if (!args) {
        return wd_report_usage(verb, &error);
    }
    wd_client_def def = {.no_reconnect = true};
    if (is(verb, "join")) {
        /* Every connection joins, and may only once, so this verb says how. */
        def.world = wd_data_text(wd_data_at(args, 0));
        def.join_args = wd_data_get(args, "1.args");
        def.ack_applied = strcmp(wd_data_text(wd_data_get(args, "1.ack")), "applied") == 0;
    }
    int status;
    wd_client *client = NULL;
    if (wd_words_have("worlds create_world drop_world nodes move drain", verb->name)) {
        /* These need no world, and the chosen one may be just the one that is not there. */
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
