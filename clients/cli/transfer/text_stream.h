/* A text file's bytes as UTF-8 with no byte order mark, whether it was saved so or as UTF-16. */
#ifndef CLI_TEXT_STREAM_H
#define CLI_TEXT_STREAM_H

#include <iconv.h>

#include "base/buffer.h"
#include "worldd/error.h"

/* Start with `{.descriptor = ...}`. */
typedef struct wd_text_stream {
    int descriptor;
    uint64_t read_bytes;
    bool begun, converts;
    iconv_t converter;
    wd_buffer raw, text;
} wd_text_stream;

/* The next piece, which lasts until the next call, and is empty at the end. */
bool wd_text_stream_read(wd_text_stream *stream, wd_bytes *piece, wd_error *error);

/* Leaves the descriptor open. */
void wd_text_stream_free(wd_text_stream *stream);

#endif
