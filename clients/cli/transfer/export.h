/* The formats of `worldctl export` that hold only the entities, as tables. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H

#include "output/output_file.h"
#include "transfer/columns.h"

/* `begin` gives the state for the others, or NULL. `end` frees it, and finishes only if `keep`. */
typedef struct wd_text_table_format {
    void *(*begin)(const wd_output_file *file, const wd_columns *columns, wd_error *error);
    bool (*add)(void *state, uint64_t entity, const wd_data *values, wd_error *error);
    bool (*end)(void *state, bool keep, wd_error *error);
} wd_text_table_format;

extern const wd_text_table_format wd_csv_format, wd_sqlite_format;

#endif
