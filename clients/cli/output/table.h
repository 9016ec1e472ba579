/* Aligned columns on standard output. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "base/buffer.h"
#include "worldd/client.h"

/* Start with `{.columns = n}`, and add the cells row by row. */
typedef struct wd_text_table {
    size_t columns;
    bool has_heading;
    bool fits_terminal; /* columns past the terminal's edge are left out */
    wd_buffer text;
    WD_VECTOR(struct wd_cell) cells;
} wd_text_table;

wd_text_table wd_text_table_headed(const char *const *titles, size_t count);

/* NULL shows as "-". */
void wd_text_table_add(wd_text_table *table, const wd_data *value);
void wd_text_table_add_text(wd_text_table *table, const char *text);

/* A value of the daemon's own, whose key gives its unit: microseconds, bytes or a Unix time. */
void wd_text_table_add_figure(wd_text_table *table, const char *key, const wd_data *value);

/* Prints and frees it. Returns how many columns were left out. */
size_t wd_text_table_print(wd_text_table *table);

#endif
