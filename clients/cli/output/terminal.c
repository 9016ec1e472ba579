#include "output/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

wd_terminal_size wd_terminal_size_of(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0
               ? (wd_terminal_size){size.ws_row, size.ws_col}
               : (wd_terminal_size){0};
}

bool wd_terminal_is_smart(FILE *stream) {
    const char *kind = getenv("TERM");
    return kind && *kind && strcmp(kind, "dumb") != 0 && isatty(fileno(stream));
}

const char *wd_colour_for(FILE *stream, wd_colour colour) {
    static const char *const sequences[] = {
        [WD_PLAIN] = "\033[m", [WD_BOLD] = "\033[1m",   [WD_FAINT] = "\033[2m",
        [WD_RED] = "\033[31m", [WD_GREEN] = "\033[32m", [WD_YELLOW] = "\033[33m"};
    const char *refusal = getenv("NO_COLOR");
    return (!refusal || !*refusal) && wd_terminal_is_smart(stream) ? sequences[colour] : "";
}
