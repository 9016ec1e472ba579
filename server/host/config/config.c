#include "config/config.h"

#include <ctype.h>

#include "base/command_line.h"
#include "base/text.h"
#include "config_file.h"
#include "options.h"
#include "wire/origin.h"

static void apply_defaults(wd_config *config) {
    *config = (wd_config){.limits = wd_limits_default()};
    for (const wd_option *option = wd_options; option->name; option++) {
        WD_CHECK(!option->usual || wd_option_set(option, config, option->usual, NULL));
    }
}

static const char *look_up(char *const *environment, const char *name) {
    size_t length = strlen(name);
    for (; *environment; environment++) {
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') {
            return *environment + length + 1;
        }
    }
    return NULL;
}

static bool set_from_variable(const wd_option *option, wd_config *config, const char *value,
                              wd_error *error) {
    wd_option_clear(option, config);
    if (option->kind != WD_OPTION_LIST && option->kind != WD_OPTION_LIMIT) {
        return wd_option_set(option, config, value, error);
    }
    char *copy = wd_strdup(value), *rest = copy;
    bool set = true;
    for (char *item; set && (item = strsep(&rest, ","));) {
        set = wd_option_set(option, config, item + strspn(item, " "), error);
    }
    free(copy);
    return set;
}

static bool apply_environment(wd_config *config, char *const *environment, wd_error *error) {
    for (const wd_option *option = wd_options; option->name; option++) {
        char name[64];
        (void)snprintf(name, sizeof name, "WORLDD_%s", option->name);
        for (char *letter = name; *letter; letter++) {
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        }
        const char *value = look_up(environment, name);
        if (value && value[0] && !(option->flags & WD_OPTION_NOT_IN_ENVIRONMENT) &&
            !set_from_variable(option, config, value, error)) {
            return wd_fail(error, WD_BAD_VALUE, "%s: %s", name, error->message);
        }
    }
    return true;
}

static const wd_option *find_flag(const char *name, wd_error *error) {
    return wd_option_find(wd_bytes_of(wd_flag_spelling(name).text + strlen("--")), "flag", error);
}

static bool is_switch(const char *verb, const char *name) {
    (void)verb;
    const wd_option *option = find_flag(name, NULL);
    return option && option->kind == WD_OPTION_SWITCH;
}

static bool apply_flags(wd_config *config, const wd_command_line *line, wd_error *error) {
    uint64_t seen = 0; /* a bit for each option */
    for (size_t i = 0; i < line->flags.count; i++) {
        const char *value = line->flags.items[i].value;
        const wd_option *option = find_flag(line->flags.items[i].name, error);
        if (!option) {
            return false;
        }
        if (!value) {
            return wd_fail(error, WD_BAD_REQUEST, "--%s needs %s after it", option->name,
                           option->argument);
        }
        uint64_t bit = UINT64_C(1) << (option - wd_options);
        if (!(seen & bit)) {
            wd_option_clear(option, config);
        } else if (option->flags & WD_OPTION_ONCE) {
            return wd_fail(error, WD_BAD_VALUE, "--%s can be given only once", option->name);
        }
        seen |= bit;
        if (!wd_option_set(option, config, value, error)) {
            return wd_fail(error, WD_BAD_VALUE, "--%s: %s", option->name, error->message);
        }
    }
    return !line->verb ||
           wd_fail(error, WD_BAD_REQUEST, "'%s' is not a flag; a game is named with --game DIR",
                   line->verb);
}

static bool check_together(const wd_config *config, wd_error *error) {
    uint64_t rate = config->tick_rate_hz.value, highest = config->limits.tick_rate_hz;
    if (config->tick_rate_hz.given && (rate < 1 || rate > highest)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "--tick-rate must be from 1 to %" PRIu64 " (limit tick_rate_hz)", highest);
    }
    WD_CHECK(config->log_format); /* it has a default */
    if (!wd_config_logs_json(config) && strcmp(config->log_format, "text") != 0) {
        return wd_fail(error, WD_BAD_VALUE, "--log-format must be text or json, not '%s'",
                       config->log_format);
    }
    if (config->shards.given &&
        (config->shards.value < 1 || config->shards.value > WD_MOST_SHARDS)) {
        return wd_fail(error, WD_BAD_VALUE, "--shards must be from 1 to %d", WD_MOST_SHARDS);
    }
    if (config->workers.value > WD_MOST_WORKERS) {
        return wd_fail(error, WD_BAD_VALUE, "--workers must be from 0 to %d", WD_MOST_WORKERS);
    }
    if (config->advertise && !config->store) {
        return wd_fail(error, WD_BAD_VALUE, "--advertise is for a cluster: add --store URL");
    }
    if (config->advertise && !wd_address_is_dialable(config->advertise)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "--advertise: '%s' is not a HOST:PORT that clients can dial",
                       config->advertise);
    }
    if (strstr(config->data, "postgres://") || strstr(config->data, "postgresql://")) {
        return wd_fail(error, WD_BAD_VALUE,
                       "--data names a folder; a database is named with --store");
    }
    if (!config->tls_cert != !config->tls_key) {
        return wd_fail(error, WD_BAD_VALUE, "--tls-cert and --tls-key go together");
    }
    if (config->auth_audiences.count && !wd_config_has_auth(config)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "--auth-audience needs a key: add --auth-secret-file or --auth-public-key");
    }
    for (size_t i = 0; i < config->auth_audiences.count; i++) {
        if (!wd_text_is_utf8(wd_bytes_of(config->auth_audiences.items[i]))) {
            return wd_fail(error, WD_BAD_VALUE, "--auth-audience must be UTF-8");
        }
    }
    if (config->guests && !wd_config_has_auth(config)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "--guests needs auth: add --auth-secret-file FILE, after making the file "
                       "with `openssl rand -hex 32 > FILE`");
    }
    if ((config->watch || config->check || config->test) && config->games.count == 0) {
        const char *flag = config->check ? "check" : "watch";
        return wd_fail(error, WD_BAD_VALUE, "--%s needs --game DIR", config->test ? "test" : flag);
    }
    for (size_t i = 0; i < config->allowed_origins.count; i++) {
        const char *origin = config->allowed_origins.items[i];
        if (strcmp(origin, "*") == 0 && !wd_config_has_auth(config)) {
            return wd_fail(error, WD_BAD_VALUE,
                           "--allow-origin '*' needs auth, or every web page would be an admin");
        }
        if (strcmp(origin, "*") != 0 && !wd_origin_is_valid(origin)) {
            return wd_fail(error, WD_BAD_VALUE,
                           "--allow-origin: '%s' is not an origin, such as http://localhost:5173",
                           origin);
        }
    }
    return true;
}

static bool apply_all(wd_config *config, const char *file, char *const *arguments,
                      char *const *environment, wd_error *error) {
    apply_defaults(config);
    wd_command_line line;
    wd_line_read(&line, arguments, is_switch);
    bool applied = (!file || wd_config_file_apply(config, file, error)) &&
                   apply_environment(config, environment, error) &&
                   apply_flags(config, &line, error);
    wd_line_free(&line);
    return applied;
}

bool wd_config_read(wd_config *config, char *const *arguments, char *const *environment,
                    wd_error *error) {
    /* The file is the weakest source, but only the others can name it. */
    if (!apply_all(config, NULL, arguments, environment, error)) {
        return false;
    }
    if (config->help || config->version) {
        return true;
    }
    wd_config without_file = *config;
    bool read = apply_all(config, without_file.config, arguments, environment, error);
    wd_config_free(&without_file);
    return read && check_together(config, error);
}

void wd_config_free(wd_config *config) {
    for (const wd_option *option = wd_options; option->name; option++) {
        wd_option_clear(option, config);
    }
}

bool wd_config_address(const wd_config *config, wd_address *address, wd_error *error) {
    if (!wd_address_resolve(config->listen, address, error)) {
        return wd_fail(error, WD_BAD_VALUE, "--listen: %s", error->message);
    }
    return wd_address_is_loopback(address) || wd_config_has_auth(config) ||
           wd_fail(error, WD_BAD_VALUE,
                   "without auth everyone is an admin, so worldd listens on loopback only, not on "
                   "%s. To turn auth on, run `openssl rand -hex 32 > secret` and add "
                   "--auth-secret-file secret (and --guests, to let anyone play)",
                   config->listen);
}
