/* What /metrics holds, and where each figure lies in `stats` or in a row of `systems`. */
#ifndef HOST_METRIC_FAMILIES_H
#define HOST_METRIC_FAMILIES_H

#include <stddef.h>

typedef enum wd_metric_source {
    WD_FROM_HEALTH,
    WD_FROM_STATS,
    WD_FROM_SYSTEMS,
} wd_metric_source;

/* A name that ends in _total is a counter, and any other a gauge. A key that ends in _us gives
 * seconds. */
typedef struct wd_metric_family {
    const char *name; /* after "worldd_" */
    wd_metric_source source;
    const char *section, *key; /* `section` is NULL at the top */
    const char *help;
} wd_metric_family;

extern const wd_metric_family wd_metric_families[];
extern const size_t wd_metric_family_count;

#endif
