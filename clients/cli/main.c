#include <locale.h>

#include "shell/complete.h"
#include "verbs/verbs.h"

int main(int count, char **arguments) {
    /* A world's text is UTF-8 whatever the user's locale, and this gives its widths. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    if (count == 4 && strcmp(arguments[1], "--complete") == 0) {
        wd_complete_for_bash(arguments[2], arguments[3]);
        return WD_EXIT_OK;
    }
    wd_command_line line;
    wd_line_read(&line, arguments + 1, wd_verbs_is_switch);
    int status = wd_verb_run_line(&line);
    wd_line_free(&line);
    return status;
}
