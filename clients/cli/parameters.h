/* How an argument or option is typed, and what help says of it. Both go by its name alone, so a new
 * method needs a row here only for a name that is not plain JSON. */
#ifndef CLI_PARAMETERS_H
#define CLI_PARAMETERS_H

#include "base/buffer.h"

typedef enum wd_parameter_kind {
    WD_TAKES_JSON,    /* or a bare word, as a string */
    WD_TAKES_TEXT,    /* as it is */
    WD_TAKES_NOTHING, /* a switch */
    WD_TAKES_NUMBER,
    WD_TAKES_LIST,      /* A,B,C, or JSON */
    WD_TAKES_IDS,       /* numbers between commas, or a word */
    WD_TAKES_TARGET,    /* an id, a list of them, or JSON */
    WD_TAKES_CONDITION, /* of --where */
    WD_TAKES_PLACE,     /* of --near */
} wd_parameter_kind;

typedef struct wd_parameter {
    const char *name;
    wd_parameter_kind kind;
    const char *placeholder;
    const char *help;
} wd_parameter;

/* Never NULL. */
const wd_parameter *wd_parameter_named(wd_bytes name);

/* The same, described as that verb means it. */
const wd_parameter *wd_parameter_of(const char *verb, wd_bytes name);

#define WD_COMMON_FLAGS "server world token json tls ca_file identity role timeout help"
#define WD_QUERY_FLAGS "all any none where near"

#endif
