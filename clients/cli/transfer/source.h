/* The records of a world, as it is or as it was at a kept point. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "command_line.h"
#include "output/progress.h"

typedef struct wd_source wd_source;

/* A NULL world is the command line's. `point` holds fork's option `label` or `tick`, or nothing for
 * the present. A point is read from a temporary world, which closing drops. */
wd_source *wd_source_open(const wd_command_line *line, const char *world, const wd_data *point,
                          wd_progress *progress, wd_error *error);
void wd_source_close(wd_source *source);

/* For the built-in components, which have no records. It may be a tick older than they are. */
const wd_data *wd_source_schema(const wd_source *source);

/* The record lasts until the next call, and is NULL after the last. */
bool wd_source_next(wd_source *source, const wd_data **record, wd_error *error);

bool wd_record_is(const wd_data *record, const char *kind);

#endif
