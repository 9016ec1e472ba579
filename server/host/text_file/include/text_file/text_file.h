/* Small files that people write, such as settings and keys. */
#ifndef TEXT_FILE_TEXT_FILE_H
#define TEXT_FILE_TEXT_FILE_H

#include "base/buffer.h"
#include "worldd/error.h"

/* Reads it into an empty buffer, less a byte order mark. Free that after a failure too. */
bool wd_text_file_read(const char *path, wd_buffer *text, wd_error *error);

/* The same, but UTF-16 becomes UTF-8. Not for a secret, whose bytes others must read as we do. */
bool wd_text_file_decode(const char *path, wd_buffer *text, wd_error *error);

#endif
