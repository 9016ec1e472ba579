/* The records of a world, as it is or as it was at a kept point. */
#ifndef CLI_EXPORT_READER_H
#define CLI_EXPORT_READER_H

#include "core/verb.h"
#include "output/progress.h"

typedef struct wd_export_reader wd_export_reader;

/* A NULL world is the command line's. `point` holds fork's option `label` or `tick`, or nothing for
 * the present. A point is read from a temporary world, which closing drops. */
wd_export_reader *wd_export_reader_open(const wd_command_line *line, const char *world,
                                        const wd_data *point, wd_progress *progress,
                                        wd_error *error);
void wd_export_reader_close(wd_export_reader *source);

/* For the built-in components, which have no records. It may be a tick older than they are. */
const wd_data *wd_export_reader_schema(const wd_export_reader *source);

/* The record lasts until the next call, and is NULL after the last. */
bool wd_export_reader_next(wd_export_reader *source, const wd_data **record, wd_error *error);

bool wd_record_is(const wd_data *record, const char *kind);

#endif
