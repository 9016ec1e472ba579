/* The files that people write are UTF-8, with or without a byte order mark. */
#ifndef BASE_TEXT_FILE_H
#define BASE_TEXT_FILE_H

#include <stdio.h>

#include "base/buffer.h"
#include "worldd/error.h"

#define WD_EXPECTED_UTF8 "expected UTF-8 text; save it as UTF-8, not as UTF-16 or compressed"

/* How far a file has been decoded. Start with `{.file = name}`. */
typedef struct wd_text_place {
    const char *file;
    uint64_t lines, columns; /* passed so far */
} wd_text_place;

/* Takes the byte order mark off a file's bytes, and checks that the rest is UTF-8 with no zero
 * byte. If not, WD_BAD_VALUE names the file and the line. A long file may come in pieces, each of
 * whole characters. */
bool wd_text_decode(wd_text_place *place, wd_bytes *bytes, wd_error *error);

/* Each fills an empty buffer. Free that after a failure too. The first is for settings and keys,
 * which may have 1 MiB. */
bool wd_text_file_read(const char *path, wd_buffer *text, wd_error *error);
bool wd_text_file_read_from(FILE *file, const char *name, size_t most_bytes, wd_buffer *text,
                            wd_error *error);

#endif
