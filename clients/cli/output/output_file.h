/* A file that appears whole or not at all. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include <stdio.h>

#include "worldd/error.h"

typedef struct wd_output_file {
    FILE *stream;
    const char *name; /* for messages */
    char *draft_path; /* where it is until it is kept; NULL for a pipe or a device */
    char *final_path;
} wd_output_file;

/* NULL or "-" is standard output. A file that is there already is refused, unless `replace`. */
bool wd_output_open(wd_output_file *file, const char *path, bool replace, wd_error *error);

/* Fails if a write has. */
bool wd_output_check(const wd_output_file *file, wd_error *error);

/* Puts it on disk under its name if `keep`, and otherwise removes it. Returns whether it was kept.
 */
bool wd_output_close(wd_output_file *file, bool keep, wd_error *error);

#endif
