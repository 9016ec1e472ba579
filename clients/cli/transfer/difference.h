/* How one entity, type or component differs between two worlds. */
#ifndef CLI_DIFFERENCE_H
#define CLI_DIFFERENCE_H

#include "worldd/client.h"

typedef enum wd_difference_kind {
    WD_GONE,
    WD_ADDED,
    WD_CHANGED,
    WD_DIFFERENCE_KINDS
} wd_difference_kind;

typedef struct wd_difference {
    const char *subject_kind;      /* "entity", "type" or "component" */
    const wd_data *subject;        /* its id or name */
    const wd_data *before, *after; /* maps; NULL on the side that lacks it */
} wd_difference;

wd_difference_kind wd_difference_kind_of(const wd_difference *difference);
const char *wd_difference_name(wd_difference_kind kind);
void wd_difference_print(const wd_difference *difference, bool json);

#endif
