#include "core/text_stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/error_fields.h"
#include "base/text.h"
#include "core/verb.h"

enum { PIECE_BYTES = 64 * 1024, LONGEST_CHARACTER_BYTES = 4 };

bool wd_text_stream_read(wd_text_stream *stream, wd_bytes *piece, wd_error *error) {
    wd_buffer *buffer = &stream->buffer;
    ssize_t size;
    do {
        wd_buffer_consume(buffer, stream->given_bytes);
        size = read(stream->descriptor, wd_buffer_reserve(buffer, PIECE_BYTES), PIECE_BYTES);
        if (size < 0) {
            return wd_fail(error, WD_LOCAL, "cannot read %s: %s", stream->place.file,
                           strerror(errno));
        }
        buffer->size += (size_t)size;
        stream->read_bytes += (size_t)size;

        /* A character that the read cut in two waits for its other bytes. */
        size_t valid_bytes = wd_text_valid_bytes(wd_buffer_bytes(buffer));
        bool may_be_cut = size > 0 && buffer->size - valid_bytes < LONGEST_CHARACTER_BYTES;
        stream->given_bytes = may_be_cut ? valid_bytes : buffer->size;
        *piece = (wd_bytes){buffer->data, stream->given_bytes};
        if (!wd_text_decode(&stream->place, piece, error)) {
            return wd_fail_from(error, WD_LOCAL, error, "%s", error->message);
        }
    } while (size > 0 && piece->size == 0);
    return true;
}

void wd_text_stream_free(wd_text_stream *stream) {
    wd_buffer_free(&stream->buffer);
}
