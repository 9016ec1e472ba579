/* What a stream can do if it is a terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Both are zero for a pipe or a file. */
typedef struct wd_terminal_size {
    size_t rows, columns;
} wd_terminal_size;

wd_terminal_size wd_terminal_size_of(FILE *stream);

/* Whether it is a terminal that understands escape sequences. */
bool wd_terminal_is_smart(FILE *stream);

typedef enum wd_colour { WD_PLAIN, WD_BOLD, WD_FAINT, WD_RED, WD_GREEN, WD_YELLOW } wd_colour;

/* The sequence that starts it, or "" for a stream that gets no colour. */
const char *wd_colour_for(FILE *stream, wd_colour colour);

#endif
