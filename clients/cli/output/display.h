/* Text and values as people read them. No control character comes out of here. */
#ifndef CLI_DISPLAY_H
#define CLI_DISPLAY_H

#include "base/buffer.h"
#include "worldd/client.h"

/* Each appends. */
void wd_display_text(wd_buffer *out, wd_bytes text);

/* As {x: 1, name: "Ann"}, which worldctl also reads. */
void wd_display_value(wd_buffer *out, const wd_data *value);

/* As JSON, with every digit. */
void wd_display_exact(wd_buffer *out, const wd_data *value);

/* As wd_display_value, but a string that needs no quotes to be understood has none. */
void wd_display_cell(wd_buffer *out, const wd_data *value);

/* How many leading bytes of displayed text fit in `most_columns`, and how many those take. */
size_t wd_display_fit(wd_bytes text, size_t most_columns, size_t *columns);

/* Such as "1.5 MiB". */
typedef struct wd_size_text {
    char text[32];
} wd_size_text;

wd_size_text wd_display_size(double size_bytes);

/* One line on standard output. */
void wd_display_json(const wd_data *value);

#endif
