#include "options.h"

#include <errno.h>
#include <strings.h>

#include "base/text.h"

#define AT(kind, field) WD_OPTION_##kind, offsetof(wd_config, field)

enum { PATH = WD_OPTION_PATH, FLAG_ONLY = WD_OPTION_NOT_IN_FILE | WD_OPTION_NOT_IN_ENVIRONMENT };

/* clang-format off */
const wd_option wd_options[] = {
    {"listen", "HOST:PORT", AT(TEXT, listen), 0, "127.0.0.1:7460",
     "The port for TCP, WebSocket and HTTP; 0 picks a free one"},
    {"data", "DIR", AT(TEXT, data), PATH, "worldd-data",
     "The folder that worlds are stored in"},
    {"store", "URL", AT(TEXT, store), 0, NULL,
     "Be a node of the cluster in this PostgreSQL database, in place of --data"},
    {"advertise", "HOST:PORT", AT(TEXT, advertise), 0, NULL,
     "Where clients reach this node; --listen unless given"},
    {"game", "DIR", AT(LIST, games), PATH, NULL,
     "A folder with world.lua; repeatable, and the first runs in world main"},
    {"tick-rate", "HZ", AT(NUMBER, tick_rate_hz), 0, NULL,
     "Ticks a second, in place of the game's rate or 30"},
    {"paused", NULL, AT(SWITCH, paused), 0, NULL,
     "Start paused, for this run only"},
    {"seed", "N", AT(NUMBER, seed), 0, NULL,
     "Seed a new world's random generator"},
    {"shards", "N", AT(NUMBER, shards), 0, NULL,
     "Threads that run worlds; one for each core unless given"},
    {"workers", "N", AT(NUMBER, workers), 0, NULL,
     "Threads that help with parallel systems; one fewer than the cores unless given"},
    {"watch", NULL, AT(SWITCH, watch), 0, NULL,
     "Reload a game whenever one of its files is saved"},
    {"limit", "NAME=VALUE", AT(LIMIT, limits), 0, NULL,
     "Change a limit; repeatable"},
    {"auth-secret-file", "FILE", AT(LIST, auth_secret_files), PATH, NULL,
     "Require tokens, signed by HS256 with this file's text; repeatable"},
    {"auth-public-key", "FILE", AT(LIST, auth_public_keys), PATH, NULL,
     "Require tokens, signed by RS256 or ES256 for these PEM keys; repeatable"},
    {"auth-audience", "NAME", AT(LIST, auth_audiences), 0, NULL,
     "Require that a token's aud names this; repeatable"},
    {"guests", NULL, AT(SWITCH, guests), 0, NULL,
     "With auth, give a join without a token a new player identity"},
    {"tls-cert", "FILE", AT(TEXT, tls_cert), PATH | WD_OPTION_ONCE, NULL,
     "Speak only TLS, with this PEM certificate chain"},
    {"tls-key", "FILE", AT(TEXT, tls_key), PATH | WD_OPTION_ONCE, NULL,
     "The certificate's PEM key"},
    {"allow-origin", "URL", AT(LIST, allowed_origins), 0, NULL,
     "Let web pages from there connect; repeatable"},
    {"log-format", "FORMAT", AT(TEXT, log_format), 0, "text",
     "Write the log as text or json"},
    {"config", "FILE", AT(TEXT, config), WD_OPTION_NOT_IN_FILE | WD_OPTION_ONCE, NULL,
     "Read settings from a JSON file"},
    {"check", NULL, AT(SWITCH, check), FLAG_ONLY, NULL,
     "Load each game and exit, without touching any data"},
    {"test", NULL, AT(SWITCH, test), FLAG_ONLY, NULL,
     "Run each game's Lua tests and exit, without touching any data"},
    {"version", NULL, AT(SWITCH, version), FLAG_ONLY, NULL,
     "Print the version"},
    {"help", NULL, AT(SWITCH, help), FLAG_ONLY, NULL,
     "Print this"},
    {0},
};
/* clang-format on */

static bool is_called(const wd_option *option, wd_bytes name) {
    const char *letters = name.data;
    if (strlen(option->name) != name.size) {
        return false;
    }
    for (size_t i = 0; i < name.size; i++) {
        if (option->name[i] != (letters[i] == '_' ? '-' : letters[i])) {
            return false;
        }
    }
    return true;
}

const wd_option *wd_option_find(wd_bytes name, const char *noun, wd_error *error) {
    wd_hint hint = {.wrong = name};
    for (const wd_option *option = wd_options; option->name; option++) {
        if (is_called(option, name)) {
            return option;
        }
        wd_hint_offer(&hint, option->name);
    }
    wd_fail(error, WD_BAD_REQUEST, "there is no %s '%.*s'%s", noun, WD_SHOW(name),
            wd_hint_words(&hint));
    return NULL;
}

static bool read_switch(const char *text, bool *on, wd_error *error) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < WD_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return true;
        }
    }
    return wd_fail(error, WD_BAD_VALUE, "'%s' is neither true nor false", text);
}

static bool read_number(const char *text, uint64_t *number, wd_error *error) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return (text[0] && !text[strspn(text, "0123456789")] && errno == 0) ||
           wd_fail(error, WD_BAD_VALUE, "'%s' is not a whole number from 0 to 2^64 - 1", text);
}

static bool read_limit(const char *text, wd_limits *limits, wd_error *error) {
    const char *equals = strchr(text, '=');
    if (!equals) {
        return wd_fail(error, WD_BAD_VALUE, "'%s' is not NAME=VALUE", text);
    }
    wd_bytes name = {text, (size_t)(equals - text)};
    uint64_t value;
    if (!read_number(equals + 1, &value, error)) {
        return wd_fail(error, WD_BAD_VALUE, "%.*s: %s", WD_SHOW(name), error->message);
    }
    return wd_limits_set(limits, name, value, error);
}

bool wd_option_set(const wd_option *option, wd_config *config, const char *text, wd_error *error) {
    void *field = (char *)config + option->offset;
    if (!text[0]) {
        return wd_fail(error, WD_BAD_VALUE, "the value is empty");
    }
    switch (option->kind) {
    case WD_OPTION_SWITCH: return read_switch(text, field, error);
    case WD_OPTION_LIMIT: return read_limit(text, field, error);
    case WD_OPTION_NUMBER:
        ((wd_optional_number *)field)->given = true;
        return read_number(text, &((wd_optional_number *)field)->value, error);
    case WD_OPTION_TEXT:
        wd_option_clear(option, config);
        *(char **)field = wd_strdup(text);
        break;
    case WD_OPTION_LIST: wd_vector_push((wd_texts *)field, wd_strdup(text)); break;
    }
    return true;
}

void wd_option_clear(const wd_option *option, wd_config *config) {
    void *field = (char *)config + option->offset;
    if (option->kind == WD_OPTION_TEXT) {
        free(*(char **)field);
        *(char **)field = NULL;
    } else if (option->kind == WD_OPTION_LIST) {
        wd_texts *list = field;
        while (list->count) {
            free(list->items[--list->count]);
        }
        wd_vector_free(list);
    }
}

void wd_config_print_help(FILE *out) {
    (void)fputs("Usage: worldd [FLAG...]\n\nRuns games' worlds, stores them, and serves them.\n\n",
                out);
    for (const wd_option *option = wd_options; option->name; option++) {
        char flag[64];
        (void)snprintf(flag, sizeof flag, "--%s %s", option->name,
                       option->argument ? option->argument : "");
        (void)fprintf(out, "  %-24s %s\n", flag, option->help);
        if (option->usual) {
            (void)fprintf(out, "  %-24s (default %s)\n", "", option->usual);
        }
    }
    (void)fputs(
        "\nA setting such as --tick-rate 60 is also WORLDD_TICK_RATE=60 in the environment,\n"
        "and {\"tick-rate\": 60} in the --config file.\n"
        "SIGHUP reads the certificates and keys again.\n",
        out);
}
