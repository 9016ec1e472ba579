/* A text file of any length, in pieces. */
#ifndef CLI_TEXT_STREAM_H
#define CLI_TEXT_STREAM_H

#include "base/text_file.h"

/* Start with `{.descriptor = ..., .place.file = name}`. */
typedef struct wd_text_stream {
    int descriptor;
    wd_text_place place;
    uint64_t read_bytes;
    wd_buffer buffer;
    size_t given_bytes; /* of `buffer`, as the last piece */
} wd_text_stream;

/* The next piece, which lasts until the next call, and is empty at the end. */
bool wd_text_stream_read(wd_text_stream *stream, wd_bytes *piece, wd_error *error);

/* Leaves the descriptor open. */
void wd_text_stream_free(wd_text_stream *stream);

#endif
