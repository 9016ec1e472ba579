/* What a verb is, and checking a command line against one. verbs/verbs.h lists them all. */
#ifndef CLI_VERB_H
#define CLI_VERB_H

#include <stdio.h>

#include "base/command_line.h"
#include "core/method_parameters.h"
#include "core/parameter.h"

enum { WD_EXIT_OK, WD_EXIT_REFUSED, WD_EXIT_USAGE };

/* The code of a failure on this side, such as a file's, whose message says all there is to say. */
#define WD_LOCAL WD_OK

/* How a method's result is shown to people. */
typedef enum wd_result_view {
    WD_VIEW_PLAIN,
    WD_VIEW_FIGURES,
    WD_VIEW_PAGE,
    WD_VIEW_SCHEMA
} wd_result_view;

typedef struct wd_verb {
    const char *name;
    const char *summary;
    const wd_parameter *args, *options;
    const char *const *examples; /* what follows "worldctl VERB"; the tests run them on the arena */

    /* Gets a line whose flags and number of words are checked, and returns the exit status. */
    int (*run)(const struct wd_verb *verb, const wd_command_line *line);

    /* Only for wd_run_method. */
    bool needs_no_world;
    wd_result_view view;
    const char *columns; /* the figures that come first */
    const char *note;    /* printed after the result; $1 is the first argument */
} wd_verb;

#define WD_EXAMPLES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Those of every verb, and those that stand for a query. */
extern const wd_parameter *const wd_common_options, *const wd_query_options;

/* Each gives NULL if there is none. The second looks among all the options that the verb takes. */
const wd_parameter *wd_parameter_find(const wd_parameter *list, const char *name);
const wd_parameter *wd_verb_option(const wd_verb *verb, const char *name);

/* The argument or option that the query options may stand for, or NULL. */
const wd_parameter *wd_verb_query(const wd_verb *verb);
bool wd_line_has_query(const wd_command_line *line);

/* The argument that the word at this position is for, or NULL. */
const wd_parameter *wd_verb_argument(const wd_verb *verb, const wd_command_line *line,
                                     size_t position);

bool wd_verb_check(const wd_verb *verb, const wd_command_line *line, wd_error *error);

/* Such as "get ENTITY [COMPONENTS]". The usage is a whole line with that in it. */
void wd_verb_print_synopsis(FILE *out, const wd_verb *verb);
void wd_verb_print_usage(FILE *out, const wd_verb *verb);
wd_spelling wd_argument_spelling(const char *name);

/* Whether `name` is among words that are separated by spaces. */
bool wd_words_have(const char *words, const char *name);

#endif
