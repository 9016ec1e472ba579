#include "remote/daemon.h"

#include "output/report.h"

static const char *setting(const wd_command_line *line, const char *flag, const char *variable) {
    const char *given = wd_line_flag(line, flag), *inherited = getenv(variable);
    return given ? given : inherited && *inherited ? inherited : NULL;
}

const char *wd_daemon_world(const wd_command_line *line) {
    const char *world = setting(line, "world", "WORLDD_WORLD");
    return world ? world : WD_MAIN_WORLD;
}

void wd_daemon_settle(const wd_command_line *line, wd_client_def *def) {
    def->server = setting(line, "server", "WORLDD_SERVER");
    def->world = def->world ? def->world : wd_daemon_world(line);
    def->token = setting(line, "token", "WORLDD_TOKEN");
    def->ca_file = setting(line, "ca_file", "WORLDD_CA_FILE");
    def->tls = wd_line_switch(line, "tls");
    def->identity = wd_line_flag(line, "identity");
    def->role = wd_line_flag(line, "role");
}

wd_client *wd_daemon_open(const wd_command_line *line, wd_client_def def, wd_error *error) {
    wd_daemon_settle(line, &def);
    return wd_line_seconds(line, "timeout", &def.timeout_seconds, error)
               ? wd_client_connect(&def, error)
               : NULL;
}

wd_client *wd_daemon_connect(const wd_verb *verb, const wd_command_line *line, wd_client_def def,
                             int *status) {
    wd_error error;
    wd_client *client = wd_daemon_open(line, def, &error);
    if (!client) {
        *status = error.code == WD_BAD_REQUEST ? wd_report_usage(verb, &error)
                                               : wd_report_failure(line, &error, NULL);
    }
    return client;
}

wd_database *wd_daemon_open_store(const char *url, bool must_exist, wd_error *error) {
    enum { PATIENCE_MS = 60000, IDLE_SECONDS = 600 };
    return wd_database_open(&(wd_database_def){.url = url,
                                               .user_of_it = "worldctl",
                                               .limits.backup_idle_seconds = IDLE_SECONDS,
                                               .connections = 1,
                                               .must_exist = must_exist,
                                               .silence_ms = PATIENCE_MS,
                                               .patience_ms = PATIENCE_MS},
                            error);
}

void wd_daemon_drop_world(wd_client *client, const char *name) {
    wd_error error;
    wd_data *result = wd_client_call(client, &error, "drop_world(%s)", name);
    if (!result && error.code != WD_NOT_FOUND) {
        wd_report("%s\nThe world %s may be left: 'worldctl drop_world %s' removes it.",
                  error.message, name, name);
    }
    wd_data_free(result);
}
