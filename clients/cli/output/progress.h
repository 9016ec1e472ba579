/* One line on standard error that shows how long work is going, if that is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "worldd/client.h"

typedef struct wd_progress {
    const char *doing; /* such as "exporting" */
    const char *unit;  /* what `count` counts; NULL if nothing is counted */
    uint64_t count;
    uint64_t done, total; /* give a percentage, unless `total` is zero */
    bool enabled, drawn;
    double began_seconds, next_seconds;
} wd_progress;

double wd_seconds_now(void);

wd_progress wd_progress_begin(const char *doing, const char *unit);

/* Call it as often as you like. Work that ends quickly shows nothing. */
void wd_progress_draw(wd_progress *progress);

/* Call it before printing anything else, and at the end. */
void wd_progress_erase(wd_progress *progress);

#endif
