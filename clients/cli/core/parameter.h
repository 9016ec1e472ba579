/* An argument or option of a verb: how it is typed, and what help says of it. Those of the methods
 * are generated from protocol/api.json. */
#ifndef CLI_PARAMETER_H
#define CLI_PARAMETER_H

#include <stdbool.h>

typedef enum wd_parameter_kind {
    WD_TAKES_JSON,    /* or a bare word, as a string */
    WD_TAKES_TEXT,    /* as it is */
    WD_TAKES_NOTHING, /* a switch */
    WD_TAKES_NUMBER,
    WD_TAKES_LIST,      /* A,B,C, or JSON */
    WD_TAKES_IDS,       /* numbers between commas, or a word */
    WD_TAKES_QUERY,     /* JSON, or the query options in its place */
    WD_TAKES_TARGET,    /* the same, or an id, or a list of ids */
    WD_TAKES_CONDITION, /* of --where */
    WD_TAKES_PLACE,     /* of --near */
} wd_parameter_kind;

/* What Tab offers for it. */
typedef enum wd_completes {
    WD_COMPLETES_CHOICES, /* those of a placeholder such as "plain|packed", if any */
    WD_COMPLETES_FILES,
    WD_COMPLETES_VERBS,
    WD_COMPLETES_COMPONENTS,
    WD_COMPLETES_PATHS,
    WD_COMPLETES_TYPES,
    WD_COMPLETES_COMMANDS,
    WD_COMPLETES_COMMAND_ARGS,
    WD_COMPLETES_SYSTEMS,
    WD_COMPLETES_LABELS,
    WD_COMPLETES_WORLDS,
    WD_COMPLETES_POINTS, /* WORLD@LABEL */
    WD_COMPLETES_NODES,
} wd_completes;

typedef struct wd_parameter {
    const char *name;
    wd_parameter_kind kind;
    const char *placeholder; /* of an option's value, in help */
    const char *help;
    wd_completes completes;
    bool is_optional;      /* of an argument; every option is */
    const char *if_absent; /* the JSON to send then, or NULL for nil */
} wd_parameter;

/* The fields in order, of which those after `help` may be left out. */
/* clang-format off */
#define WD_PARAMETER(its_name, ...) {.name = (its_name), __VA_ARGS__}
/* clang-format on */

/* A list ends with a parameter that has no name. NULL is an empty list. */
#define WD_PARAMETERS(...) ((const wd_parameter[]){__VA_ARGS__, {0}})

static inline bool wd_parameter_is_query(const wd_parameter *parameter) {
    return parameter->kind == WD_TAKES_QUERY || parameter->kind == WD_TAKES_TARGET;
}

#endif
