/* worldctl bench: simulated players, and how the daemon bears them. */
#include <stdio.h>

#include "base/error_fields.h"
#include "base/text.h"
#include "bench/load.h"
#include "core/interrupt.h"
#include "output/display.h"
#include "output/report.h"
#include "remote/daemon.h"

/* It is no player, unless it can only be a guest. */
static wd_client *connect_first(const wd_plan *plan, const wd_command_line *line, wd_error *error) {
    wd_client_def def = {.no_reconnect = true};
    wd_daemon_settle(line, &def);
    char *token = wd_plan_token(plan, plan->name, "viewer");
    def.token = token ? token : def.token;
    def.identity = def.role = NULL;
    def.timeout_seconds = plan->timeout_seconds;
    wd_client *first = wd_client_connect(&def, error);
    free(token);
    return first;
}

static bool check_command(const wd_plan *plan, wd_client *first, wd_error *error) {
    wd_data *schema = wd_client_call(first, error, "schema()");
    const wd_data *commands = wd_data_get(schema, "commands");
    const char *name = wd_data_text(wd_data_at(plan->call, 0));
    wd_hint hint = {.wrong = wd_bytes_of(name)};
    bool found = !plan->call || *name == '$';
    for (size_t i = 0; i < wd_data_count(commands); i++) {
        found |= strcmp(wd_data_text(wd_data_key(commands, i)), name) == 0;
        wd_hint_offer(&hint, wd_data_text(wd_data_key(commands, i)));
    }
    if (schema && !found) {
        wd_fail_named(error, WD_NOT_FOUND, "command", wd_bytes_of(name),
                      "there is no command '%s'%s", name, wd_hint_words(&hint));
    }
    wd_data_free(schema);
    return schema && found;
}

#define WAYS_IN "on a daemon with auth, players need --secret-file or --guests"

static bool makes_no_tokens(const wd_plan *plan) {
    return !plan->secret && !plan->guests;
}

/* Without auth a join that names nobody is an admin's, and such players would measure something
 * else. */
static bool check_auth(const wd_plan *plan, const wd_client *first, wd_error *error) {
    bool has_auth = wd_data_size_bytes(wd_data_get(wd_client_joined(first), "identity")) > 0;
    return has_auth != makes_no_tokens(plan) ||
           wd_fail(error, WD_LOCAL, "%s",
                   has_auth ? WAYS_IN
                            : "the daemon has no auth: leave out --secret-file and --guests");
}

static void report(const wd_load *load, const wd_command_line *line) {
    wd_data *results = wd_load_results(load);
    (wd_line_switch(line, "json") ? wd_display_json : wd_results_show)(results);
    (void)fflush(stdout);
    if (load->cut_short) {
        wd_report("the run ended early: %s", load->cut_short);
    }
    if (wd_data_bool(wd_data_get(results, "generator.saturated"))) {
        wd_report(
            "the generator itself could not keep up, so these times overstate the daemon's.\n"
            "It used %.0f%% of a core, and 1%% of its calls left over %.1f ms late. Give it an "
            "idle core, or share the players among several with --identity.",
            100 * wd_data_float(wd_data_get(results, "generator.cpu_share")),
            wd_data_float(wd_data_get(results, "generator.late_p99_ms")));
    }
    wd_data_free(results);
}

static int run(const wd_plan *plan, const wd_command_line *line) {
    wd_error error;
    wd_client *first = connect_first(plan, line, &error);
    if (!first && error.code == WD_UNAUTHENTICATED && makes_no_tokens(plan)) {
        wd_fail(&error, WD_LOCAL, "%s; " WAYS_IN, error.message);
    }
    if (!first || !check_auth(plan, first, &error) || !check_command(plan, first, &error)) {
        wd_client_close(first);
        return wd_report_failure(line, &error, NULL);
    }
    wd_interrupt_defer();
    wd_load *load = wd_load_run(plan, first);
    int status = load->cut_short ? WD_EXIT_REFUSED : WD_EXIT_OK;
    if (load->joined == 0 && load->errors.count) {
        status = wd_report_failure(line, &load->errors.items[0].first, NULL);
    } else {
        report(load, line);
    }
    wd_load_destroy(load);
    return status;
}

static int run_bench(const wd_verb *verb, const wd_command_line *line) {
    wd_plan plan;
    wd_error error;
    int status =
        wd_plan_read(&plan, verb, line, &error) ? run(&plan, line) : wd_report_usage(verb, &error);
    wd_plan_free(&plan);
    wd_interrupt_obey();
    return status;
}

const wd_verb wd_verb_bench = {
    .name = "bench",
    .summary = "Load the world with simulated players, and time its answers",
    .args = WD_PARAMETERS(
        WD_PARAMETER("command", WD_TAKES_TEXT, "NAME",
                     "What each player calls; nothing if left out", WD_COMPLETES_COMMANDS,
                     .is_optional = true),
        WD_PARAMETER(
            "args", WD_TAKES_JSON, "JSON",
            "May hold \"$avatar\", \"$player\", \"$int(1..6)\", \"$float(0..1)\", \"$pick(a|b)\"",
            WD_COMPLETES_COMMAND_ARGS, .is_optional = true),
        WD_PARAMETER("query", WD_TAKES_QUERY, "JSON",
                     "What each subscribes to, in place of the options below", .is_optional = true,
                     .if_absent = "{}")),
    .options = WD_PARAMETERS(
        WD_PARAMETER("players", WD_TAKES_NUMBER, "N", "How many join, as bench-1 and so on (100)"),
        WD_PARAMETER("ramp", WD_TAKES_NUMBER, "SECONDS",
                     "Over how long they join (1 for each 200, or 50 guests)"),
        WD_PARAMETER("duration", WD_TAKES_NUMBER, "SECONDS",
                     "How long to measure, once they all have (10)"),
        WD_PARAMETER("call_rate", WD_TAKES_NUMBER, "N", "Each player's calls a second (10)"),
        WD_PARAMETER("avatar", WD_TAKES_LIST, "A,B",
                     "$avatar is the player's own entity that has these", WD_COMPLETES_COMPONENTS),
        WD_PARAMETER_subscribe_select, WD_PARAMETER_subscribe_rate, WD_PARAMETER_subscribe_margin,
        WD_PARAMETER_subscribe_format,
        WD_PARAMETER("no_subscription", WD_TAKES_NOTHING, "", "The players only call"),
        WD_PARAMETER("secret_file", WD_TAKES_TEXT, "FILE",
                     "Mint their tokens with this --auth-secret-file", WD_COMPLETES_FILES),
        WD_PARAMETER("audience", WD_TAKES_TEXT, "NAME",
                     "The daemon's --auth-audience, if it has one"),
        WD_PARAMETER("guests", WD_TAKES_NOTHING, "", "Join as guests, on a daemon with --guests"),
        WD_PARAMETER("join_args", WD_TAKES_JSON, "JSON", "For the game's on_connect"),
        WD_PARAMETER_join_ack,
        WD_PARAMETER("seed", WD_TAKES_NUMBER, "N", "Of the random values (1)")),
    .examples = WD_EXAMPLES("attack --players 5 --duration 1",
                            "move '{dx: \"$int(-1..1)\", dy: 1}' --near 'Position 30 of $avatar' "
                            "--players 20 --duration 1"),
    .run = run_bench,
};
