/* A command line, sorted into its words and flags: --name VALUE, --name=VALUE or a bare switch.
 * After "--" everything is a word, and -h is --help. */
#ifndef BASE_COMMAND_LINE_H
#define BASE_COMMAND_LINE_H

#include "base/arena.h"
#include "worldd/error.h"

typedef struct wd_flag {
    const char *name;  /* with underscores: --dry-run is dry_run */
    const char *value; /* "true" for a bare switch; NULL if one is missing */
} wd_flag;

typedef struct wd_command_line {
    const char *verb; /* the first word; NULL if there is none */
    WD_VECTOR(const char *) words;
    WD_VECTOR(wd_flag) flags;
    wd_arena arena;
} wd_command_line;

/* Whether the flag takes no value. `verb` is NULL if none has come yet. */
typedef bool wd_is_switch_fn(const char *verb, const char *name);

/* `arguments` ends with NULL, and lacks the program's name. The line points into them. */
void wd_line_read(wd_command_line *line, char *const *arguments, wd_is_switch_fn *is_switch);
void wd_line_free(wd_command_line *line);

/* NULL if it was not given. */
const wd_flag *wd_line_find_flag(const wd_command_line *line, const char *name);
const char *wd_line_flag(const wd_command_line *line, const char *name);
bool wd_line_switch(const wd_command_line *line, const char *name);

/* Each reads a number above zero, and leaves the result alone if the flag was not given. */
bool wd_line_count(const wd_command_line *line, const char *name, uint64_t *count, wd_error *error);
bool wd_line_seconds(const wd_command_line *line, const char *name, double *seconds,
                     wd_error *error);

/* A flag as it is typed, such as "--dry-run". */
typedef struct wd_spelling {
    char text[64];
} wd_spelling;

wd_spelling wd_flag_spelling(const char *name);

#endif
