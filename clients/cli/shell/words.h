/* A line of the shell, split into words. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "core/verb.h"

typedef struct wd_words {
    WD_VECTOR(char *) list;
    wd_arena arena;
    bool ends_in_word; /* no blank follows the last */
    char unclosed;     /* the quote or bracket that the line leaves open, or zero */
} wd_words;

/* Blanks split, but not within quotes or brackets, so JSON needs no quoting. Quotes around a word
 * or an option's value are taken off. A leading "worldctl" and a comment after '#' are dropped. */
void wd_words_split(wd_words *words, const char *text);
void wd_words_free(wd_words *words);

/* Reads the first `count` words, and adds those of the flags of `settings` that they lack. The line
 * points into both. `settings` may be NULL. */
void wd_words_read(wd_words *words, size_t count, const wd_command_line *settings,
                   wd_command_line *line);

#endif
