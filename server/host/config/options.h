/* The one table behind the flags, the environment, the file and --help. */
#ifndef CONFIG_OPTIONS_H
#define CONFIG_OPTIONS_H

#include "config/config.h"

typedef enum wd_option_kind {
    WD_OPTION_SWITCH,
    WD_OPTION_TEXT,
    WD_OPTION_NUMBER,
    WD_OPTION_LIST,
    WD_OPTION_LIMIT,
} wd_option_kind;

enum {
    WD_OPTION_PATH = 1,        /* in a file, it is relative to that file */
    WD_OPTION_NOT_IN_FILE = 2, /* it says what this run is, not how the daemon is set up */
    WD_OPTION_NOT_IN_ENVIRONMENT = 4,
    WD_OPTION_ONCE = 8, /* whoever repeats the flag expects both to count, so refuse that */
};

typedef struct wd_option {
    const char *name;
    const char *argument; /* for --help; NULL for a switch */
    wd_option_kind kind;
    size_t offset; /* in wd_config */
    unsigned flags;
    const char *usual; /* the default, or NULL */
    const char *help;
} wd_option;

/* Ends with a row that has no name. */
extern const wd_option wd_options[];

/* '_' may stand for '-'. `noun` is what the message calls an unknown one. */
const wd_option *wd_option_find(wd_bytes name, const char *noun, wd_error *error);

/* Replaces a single value, or adds to a list. The message does not name the option. */
bool wd_option_set(const wd_option *option, wd_config *config, const char *text, wd_error *error);

/* Frees a text or empties a list, so that a stronger source can replace it. */
void wd_option_clear(const wd_option *option, wd_config *config);

#endif
