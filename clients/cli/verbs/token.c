/* worldctl token: an HS256 token for a daemon that has the same secret. */
#include <stdio.h>
#include <time.h>

#include "output/report.h"
#include "token/key_file.h"
#include "token/token.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_DAYS = 36500 };

static bool read_lifetime(const char *text, json_int_t *seconds, wd_error *error) {
    static const struct {
        const char *suffix;
        int seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}};
    char *suffix;
    long long amount = strtoll(text, &suffix, 10);
    for (size_t i = 0; i < WD_COUNT(units); i++) {
        if (strcmp(suffix, units[i].suffix) == 0 && amount > 0 &&
            amount <= (long long)MOST_DAYS * DAY / units[i].seconds) {
            *seconds = amount * units[i].seconds;
            return true;
        }
    }
    return wd_fail(error, WD_BAD_REQUEST, "--expires-in needs a time such as 15m, up to %dd",
                   MOST_DAYS);
}

/* Read as text, since a world may be called 7 or true. `--world` narrows a token too: ignoring it
 * would mint more than was asked for. */
static bool add_worlds(json_t *claims, const wd_command_line *line, wd_error *error) {
    json_t *worlds = json_array();
    bool added = true;
    for (size_t i = 0; i < line->flags.count; i++) {
        const wd_flag *flag = &line->flags.items[i];
        for (const char *at = wd_words_have("world worlds", flag->name) ? flag->value : NULL; at;) {
            size_t length = strcspn(at, ",");
            added &= length > 0 && json_array_append_new(worlds, json_stringn(at, length)) == 0;
            at = at[length] ? at + length + 1 : NULL;
        }
    }
    if (json_array_size(worlds)) {
        json_object_set(claims, "worlds", worlds);
    }
    json_decref(worlds);
    return added || wd_fail(error, WD_BAD_REQUEST, "--worlds needs names with commas between them");
}

static json_t *make_claims(const wd_command_line *line, wd_error *error) {
    const char *subject = wd_line_flag(line, "sub"), *role = wd_line_flag(line, "role");
    const char *lifetime = wd_line_flag(line, "expires_in");
    json_int_t now = time(NULL), seconds = DAY;
    if (!subject || !wd_line_flag(line, "secret_file")) {
        wd_fail(error, WD_BAD_REQUEST, "token needs --secret-file FILE and --sub IDENTITY");
        return NULL;
    }
    if (lifetime && !read_lifetime(lifetime, &seconds, error)) {
        return NULL;
    }
    json_t *claims = json_pack("{s:s, s:s, s:I}", "sub", subject, "role", role ? role : "player",
                               "exp", now + seconds);
    if (!claims) {
        wd_fail(error, WD_BAD_REQUEST, "--sub and --role must be UTF-8");
    } else if (!add_worlds(claims, line, error) ||
               !wd_token_set_audience(claims, wd_line_flag(line, "audience"), error) ||
               !wd_token_check_claims(claims, (double)now, error)) {
        json_decref(claims);
        return NULL;
    }
    return claims;
}

static void print_token(const char *token, bool as_json) {
    printf(as_json ? "\"%s\"\n" : "%s\n", token);
}

static int run_token(const wd_verb *verb, const wd_command_line *line) {
    wd_error error;
    json_t *claims = make_claims(line, &error);
    wd_key *secret = claims ? wd_key_read_secret(wd_line_flag(line, "secret_file"), &error) : NULL;
    if (!secret) {
        json_decref(claims);
        return wd_report_usage(verb, &error);
    }
    char *token = wd_token_sign(claims, secret);
    print_token(token, wd_line_switch(line, "json"));
    free(token);
    wd_key_free(secret);
    json_decref(claims);
    return WD_EXIT_OK;
}

const wd_verb wd_verb_token = {
    .name = "token",
    .summary = "Mint a token",
    .options = WD_PARAMETERS(
        WD_PARAMETER("secret_file", WD_TAKES_TEXT, "FILE", "The daemon's --auth-secret-file",
                     WD_COMPLETES_FILES),
        WD_PARAMETER("sub", WD_TAKES_TEXT, "IDENTITY", "Whom it is for"),
        WD_PARAMETER("role", WD_TAKES_TEXT, "player|viewer|service|admin",
                     "The role that it gives (player)"),
        WD_PARAMETER("worlds", WD_TAKES_LIST, "A,B", "The worlds that it opens (all)"),
        WD_PARAMETER("audience", WD_TAKES_TEXT, "NAME",
                     "The daemon's --auth-audience, if it has one"),
        WD_PARAMETER("expires_in", WD_TAKES_TEXT, "TIME", "Such as 90s, 15m, 12h or 30d (24h)")),
    .examples = WD_EXAMPLES("--secret-file secret --sub ann --role admin --expires-in 15m"),
    .run = run_token,
};
