#include "daemon.h"

#include "report.h"

static const char *setting(const wd_command_line *line, const char *flag, const char *variable) {
    const char *given = wd_line_flag(line, flag), *inherited = getenv(variable);
    return given ? given : inherited && *inherited ? inherited : NULL;
}

static bool read_timeout(const wd_command_line *line, double *seconds, wd_error *error) {
    const char *text = wd_line_flag(line, "timeout");
    char *end = NULL;
    *seconds = text ? strtod(text, &end) : 0;
    return !text || (!*end && *seconds > 0) ||
           wd_fail(error, WD_BAD_REQUEST, "--timeout needs a number of seconds above 0");
}

wd_client *wd_daemon_connect(const wd_verb *verb, const wd_command_line *line, wd_client_def def,
                             int *status) {
    def.server = setting(line, "server", "WORLDD_SERVER");
    def.world = def.world ? def.world : setting(line, "world", "WORLDD_WORLD");
    def.token = setting(line, "token", "WORLDD_TOKEN");
    def.ca_file = setting(line, "ca_file", "WORLDD_CA_FILE");
    def.tls = wd_line_switch(line, "tls");
    def.identity = wd_line_flag(line, "identity");
    def.role = wd_line_flag(line, "role");

    wd_error error;
    wd_client *client =
        read_timeout(line, &def.timeout_seconds, &error) ? wd_client_connect(&def, &error) : NULL;
    if (!client) {
        *status = error.code == WD_BAD_REQUEST ? wd_report_usage(verb, &error)
                                               : wd_report_failure(line, &error, NULL);
    }
    return client;
}
