#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "help.h"
#include "parameters.h"
#include "report.h"

static int run(const wd_command_line *line) {
    wd_error error;
    wd_verb verb;
    if (wd_line_switch(line, "version")) {
        puts("worldctl " WORLDD_VERSION);
        return WD_EXIT_OK;
    }
    if (!line->verb) {
        if (!wd_line_check_flags(line, WD_COMMON_FLAGS, &error)) {
            return wd_report_usage(NULL, &error);
        }
        bool asked = wd_line_switch(line, "help");
        wd_help_overview(asked ? stdout : stderr);
        return asked ? WD_EXIT_OK : WD_EXIT_USAGE;
    }
    if (!wd_verb_find(line->verb, &verb, &error)) {
        return wd_report_usage(NULL, &error);
    }
    if (wd_line_switch(line, "help")) {
        wd_help_verb(&verb);
        return WD_EXIT_OK;
    }
    return wd_verb_check(&verb, line, &error) ? verb.run(&verb, line)
                                              : wd_report_usage(&verb, &error);
}

int main(int count, char **arguments) {
    /* A world's text is UTF-8 whatever the user's locale, and this gives its widths. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    wd_command_line line;
    wd_line_read(&line, count, arguments);
    int status = run(&line);
    wd_line_free(&line);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        wd_report("cannot write the output: %s", strerror(errno));
        return WD_EXIT_REFUSED;
    }
    return status;
}
