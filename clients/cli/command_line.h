/* A command line, sorted into its verb, words and flags. */
#ifndef CLI_COMMAND_LINE_H
#define CLI_COMMAND_LINE_H

#include "base/arena.h"
#include "worldd/error.h"

enum { WD_EXIT_OK, WD_EXIT_REFUSED, WD_EXIT_USAGE };

typedef struct wd_flag {
    const char *name;  /* as the method table spells it: --dry-run is dry_run */
    const char *value; /* "true" for a bare switch; NULL if one is missing */
} wd_flag;

typedef struct wd_command_line {
    const char *verb; /* NULL if there is none */
    WD_VECTOR(const char *) words;
    WD_VECTOR(wd_flag) flags;
    wd_arena arena;
} wd_command_line;

void wd_line_read(wd_command_line *line, int count, char **arguments);
void wd_line_free(wd_command_line *line);

/* NULL if it was not given. */
const wd_flag *wd_line_find_flag(const wd_command_line *line, const char *name);
const char *wd_line_flag(const wd_command_line *line, const char *name);
bool wd_line_switch(const wd_command_line *line, const char *name);

/* Whether that flag takes no value, after this line's verb. */
bool wd_line_takes_switch(const wd_command_line *line, wd_bytes name);

/* Each reads a number above zero, and leaves the result alone if the flag was not given. */
bool wd_line_count(const wd_command_line *line, const char *name, uint64_t *count, wd_error *error);
bool wd_line_seconds(const wd_command_line *line, const char *name, double *seconds,
                     wd_error *error);

/* Checks that each flag is one of `known`, has a value, and comes only as often as it may. */
bool wd_line_check_flags(const wd_command_line *line, const char *known, wd_error *error);

/* Whether `name` is in a list such as the method table's, whose words are separated by spaces. */
bool wd_words_have(const char *words, const char *name);

/* A flag as it is typed, such as "--dry-run". */
typedef struct wd_spelling {
    char text[64];
} wd_spelling;

wd_spelling wd_flag_spelling(wd_bytes name);

#endif
