/* What the Tab key offers, in the shell and in bash. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

#include "core/verb.h"

typedef struct wd_suggestions {
    const char *typed;               /* the end of the line, with which each choice begins */
    WD_VECTOR(const char *) choices; /* sorted; one that finishes its word ends in a space */
    wd_arena arena;
} wd_suggestions;

/* `text` is the line up to the cursor. `settings` holds the shell's flags; NULL means bash, which
 * completes the names of files itself. */
void wd_complete(wd_suggestions *completion, const char *text, const wd_command_line *settings);
void wd_completion_free(wd_suggestions *completion);

/* Prints each choice as a replacement for bash's own idea of the last word. */
void wd_complete_for_bash(const char *text, const char *last_word);

#endif
