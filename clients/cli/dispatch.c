/* From a command line to the verb that it names. */
#include <errno.h>
#include <unistd.h>

#include "help.h"
#include "output/report.h"
#include "parameters.h"

static int run(const wd_command_line *line) {
    wd_error error;
    wd_verb verb;
    bool wants_help = wd_line_switch(line, "help");
    if (wd_line_switch(line, "version")) {
        puts("worldctl " WORLDD_VERSION);
        return WD_EXIT_OK;
    }
    if (!line->verb && (wants_help || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))) {
        if (!wd_line_check_flags(line, WD_COMMON_FLAGS, &error)) {
            return wd_report_usage(NULL, &error);
        }
        wd_help_overview(wants_help ? stdout : stderr);
        return wants_help ? WD_EXIT_OK : WD_EXIT_USAGE;
    }
    if (!wd_verb_find(line->verb ? line->verb : "shell", &verb, &error)) {
        return wd_report_usage(NULL, &error);
    }
    if (wants_help) {
        wd_help_verb(&verb);
        return WD_EXIT_OK;
    }
    return wd_verb_check(&verb, line, &error) ? verb.run(&verb, line)
                                              : wd_report_usage(&verb, &error);
}

int wd_verb_run_line(const wd_command_line *line) {
    int status = run(line);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        wd_report("cannot write the output: %s", strerror(errno));
        return WD_EXIT_REFUSED;
    }
    return status;
}
