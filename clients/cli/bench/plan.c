#include "bench/plan.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

#include "base/text.h"
#include "bench/placeholders.h"
#include "core/arguments.h"
#include "remote/daemon.h"
#include "token/key_file.h"
#include "token/token.h"

enum { MOST_PLAYERS = 100000, DAY_SECONDS = 86400, OTHER_FILES = 32 };
enum { JOINS_PER_SECOND = 200, GUESTS_PER_SECOND = 50 };
enum { LONGEST_NAME_BYTES = 200 };

static bool read_number(const wd_command_line *line, const char *name, double least, double most,
                        double *number, wd_error *error) {
    const char *text = wd_line_flag(line, name);
    char *end = NULL;
    *number = text ? strtod(text, &end) : *number;
    return !text || (*text && !*end && *number >= least && *number <= most) ||
           wd_fail(error, WD_BAD_REQUEST, "%s needs a number from %g to %g",
                   wd_flag_spelling(name).text, least, most);
}

static bool make_room(uint64_t players, wd_error *error) {
    struct rlimit files;
    WD_CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = files.rlim_max;
    /* A player that looks a name up holds a second descriptor. */
    return (setrlimit(RLIMIT_NOFILE, &files) == 0 && 2 * players + OTHER_FILES <= files.rlim_max) ||
           wd_fail(error, WD_BAD_REQUEST,
                   "%" PRIu64 " players need %" PRIu64 " open files, and ulimit -Hn is %" PRIu64,
                   players, 2 * players + OTHER_FILES, (uint64_t)files.rlim_max);
}

static bool read_sizes(wd_plan *plan, const wd_command_line *line, wd_error *error) {
    if (!wd_line_count(line, "players", &plan->players, error)) {
        return false;
    }
    if (plan->players > MOST_PLAYERS) {
        return wd_fail(error, WD_BAD_REQUEST, "--players is at most %d", MOST_PLAYERS);
    }
    plan->ramp_seconds =
        (double)plan->players / (plan->guests ? GUESTS_PER_SECOND : JOINS_PER_SECOND);
    return read_number(line, "ramp", 0, DAY_SECONDS, &plan->ramp_seconds, error) &&
           read_number(line, "duration", 0.1, DAY_SECONDS, &plan->duration_seconds, error) &&
           read_number(line, "call_rate", 0.001, 10000, &plan->call_rate_hz, error) &&
           read_number(line, "timeout", 0.1, DAY_SECONDS, &plan->timeout_seconds, error) &&
           wd_line_count(line, "seed", &plan->seed, error) && make_room(plan->players, error);
}

static bool check_choice(const wd_command_line *line, const char *name, const char *choices,
                         wd_error *error) {
    const char *given = wd_line_flag(line, name);
    return !given || wd_words_have(choices, given) ||
           wd_fail(error, WD_BAD_REQUEST, "--%s takes one of: %s", name, choices);
}

static bool read_players(wd_plan *plan, const wd_command_line *line, wd_error *error) {
    const char *name = wd_line_flag(line, "identity"), *role = wd_line_flag(line, "role");
    const char *secret = wd_line_flag(line, "secret_file"), *ack = wd_line_flag(line, "ack");
    plan->world = wd_daemon_world(line);
    plan->name = name ? name : "bench";
    plan->role = role ? role : "player";
    plan->audience = wd_line_flag(line, "audience");
    plan->guests = wd_line_switch(line, "guests");
    plan->ack_applied = ack && strcmp(ack, "applied") == 0;
    if (plan->guests && (secret || name || role)) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "--guests goes with none of --secret-file, --identity and --role");
    }
    if (strlen(plan->name) > LONGEST_NAME_BYTES || !wd_text_is_utf8(wd_bytes_of(plan->name))) {
        return wd_fail(error, WD_BAD_REQUEST, "--identity needs at most %d bytes of UTF-8",
                       LONGEST_NAME_BYTES);
    }
    plan->secret = secret ? wd_key_read_secret(secret, error) : NULL;
    return (plan->secret || !secret) && check_choice(line, "ack", "durable applied", error) &&
           check_choice(line, "role", "player service viewer admin", error);
}

static bool read_flag(const wd_verb *verb, const wd_command_line *line, const char *name,
                      wd_data **value, wd_error *error) {
    wd_data *flags = wd_read_options(verb, line, name, error);
    *value = wd_data_get(flags, name) ? wd_data_copy(wd_data_get(flags, name)) : NULL;
    wd_data_free(flags);
    return flags != NULL;
}

static wd_data *with_format(const wd_data *options, const char *format) {
    return wd_data_make(NULL, "{select: %p, rate: %p, margin: %p, format: %s}",
                        (const void *)wd_data_get(options, "select"),
                        (const void *)wd_data_get(options, "rate"),
                        (const void *)wd_data_get(options, "margin"), format ? format : "packed");
}

/* An option that would be ignored means that something else is measured than was meant. */
static bool check_all_apply(const wd_command_line *line, wd_error *error) {
    bool describes_subscription = line->words.count > 2 || wd_line_has_query(line) ||
                                  wd_line_flag(line, "select") || wd_line_flag(line, "rate") ||
                                  wd_line_flag(line, "margin") || wd_line_flag(line, "format");
    if (describes_subscription && wd_line_switch(line, "no_subscription")) {
        return wd_fail(error, WD_BAD_REQUEST,
                       "--no-subscription goes with no query, and no option of a subscription");
    }
    return line->words.count || !wd_line_flag(line, "call_rate") ||
           wd_fail(error, WD_BAD_REQUEST, "--call-rate needs a command to call");
}

static bool read_requests(wd_plan *plan, const wd_verb *verb, const wd_command_line *line,
                          wd_error *error) {
    wd_data *given = wd_read_arguments(verb, line, "select rate margin", error);
    if (!given) {
        return false;
    }
    if (line->words.count) {
        plan->call = wd_data_make(NULL, "[%p, %p]", (const void *)wd_data_at(given, 0),
                                  (const void *)wd_data_at(given, 1));
    }
    if (!wd_line_switch(line, "no_subscription")) {
        wd_data *options = with_format(wd_data_at(given, 3), wd_line_flag(line, "format"));
        plan->subscription =
            wd_data_make(NULL, "[%p, %p]", (const void *)wd_data_at(given, 2), (void *)options);
        wd_data_free(options);
    }
    wd_data_free(given);
    return check_choice(line, "format", "plain packed", error) &&
           read_flag(verb, line, "join_args", &plan->join_args, error) &&
           read_flag(verb, line, "avatar", &plan->avatar_has, error);
}

static bool try_filling(const wd_data *data, wd_placeholder_values *values, wd_error *error) {
    wd_data *filled = wd_placeholders_fill(data, values, error);
    wd_data_free(filled);
    return filled != NULL;
}

static bool check_placeholders(wd_plan *plan, wd_error *error) {
    wd_placeholder_values values = {.identity = ""};
    if (!try_filling(plan->join_args, &values, error)) {
        return false;
    }
    if (values.used_avatar) {
        return wd_fail(error, WD_BAD_REQUEST, "a player has no $avatar before it joins");
    }
    if (!try_filling(plan->call, &values, error) ||
        !try_filling(plan->subscription, &values, error)) {
        return false;
    }
    const wd_data *position = wd_data_get(plan->subscription, "0.near.component");
    if (values.used_avatar && !plan->avatar_has) {
        plan->avatar_has =
            position ? wd_data_make(NULL, "[%p]", (const void *)position) : wd_data_list(NULL, 0);
    }
    return true;
}

bool wd_plan_read(wd_plan *plan, const wd_verb *verb, const wd_command_line *line,
                  wd_error *error) {
    *plan = (wd_plan){.players = 100,
                      .seed = 1,
                      .duration_seconds = 10,
                      .call_rate_hz = 10,
                      .timeout_seconds = 30};
    return read_players(plan, line, error) && read_sizes(plan, line, error) &&
           check_all_apply(line, error) && read_requests(plan, verb, line, error) &&
           check_placeholders(plan, error);
}

void wd_plan_free(wd_plan *plan) {
    wd_key_free(plan->secret);
    wd_data_free(plan->join_args);
    wd_data_free(plan->call);
    wd_data_free(plan->subscription);
    wd_data_free(plan->avatar_has);
}

char *wd_plan_token(const wd_plan *plan, const char *identity, const char *role) {
    enum { CLOCK_SKEW_SECONDS = 600 };
    if (!plan->secret) {
        return NULL;
    }
    double seconds = plan->ramp_seconds + plan->duration_seconds + 2 * plan->timeout_seconds;
    json_t *claims = json_pack("{s:s, s:s, s:I}", "sub", identity, "role", role, "exp",
                               (json_int_t)time(NULL) + (json_int_t)seconds + CLOCK_SKEW_SECONDS);
    wd_token_set_audience(claims, plan->audience, NULL); /* the daemon names a bad one */
    char *token = wd_token_sign(claims, plan->secret);
    json_decref(claims);
    return token;
}
