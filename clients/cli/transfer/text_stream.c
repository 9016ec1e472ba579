#include "transfer/text_stream.h"

#include <errno.h>
#include <unistd.h>

#include "output/report.h"

enum { PIECE_BYTES = 64 * 1024, LONGEST_MARK_BYTES = 3 };

static bool take_mark(wd_buffer *raw, const char *mark) {
    bool found = raw->size >= strlen(mark) && memcmp(raw->data, mark, strlen(mark)) == 0;
    wd_buffer_consume(raw, found ? strlen(mark) : 0);
    return found;
}

static bool begin(wd_text_stream *stream, wd_error *error) {
    stream->begun = true;
    const char *encoding = take_mark(&stream->raw, "\xff\xfe")   ? "UTF-16LE"
                           : take_mark(&stream->raw, "\xfe\xff") ? "UTF-16BE"
                                                                 : NULL;
    if (!encoding) {
        take_mark(&stream->raw, "\xef\xbb\xbf");
        return true;
    }
    stream->converter = iconv_open("UTF-8", encoding);
    stream->converts = (intptr_t)stream->converter != -1;
    return stream->converts ||
           wd_fail(error, WD_LOCAL, "this system cannot read %s; save it as UTF-8", encoding);
}

/* What comes before a fault is handed out first, so that the reader knows the fault's line. */
static bool convert(wd_text_stream *stream, bool at_end, wd_error *error) {
    size_t left = stream->raw.size, room = 2 * left;
    char *from = (char *)stream->raw.data, *to = (char *)wd_buffer_reserve(&stream->text, room);
    bool stuck = iconv(stream->converter, &from, &left, &to, &room) == (size_t)-1 &&
                 (errno != EINVAL || at_end);
    stream->text.size = 2 * stream->raw.size - room;
    wd_buffer_consume(&stream->raw, stream->raw.size - left);
    return !stuck || stream->text.size ||
           wd_fail(error, WD_LOCAL, "this began as UTF-16, but here it is not; save it as UTF-8");
}

bool wd_text_stream_read(wd_text_stream *stream, wd_bytes *piece, wd_error *error) {
    stream->text.size = 0;
    for (bool at_end = false; !at_end && stream->text.size == 0;) {
        ssize_t size =
            read(stream->descriptor, wd_buffer_reserve(&stream->raw, PIECE_BYTES), PIECE_BYTES);
        if (size < 0) {
            return wd_fail(error, WD_LOCAL, "cannot read it: %s", strerror(errno));
        }
        at_end = size == 0;
        stream->raw.size += (size_t)size;
        stream->read_bytes += (size_t)size;
        if (!at_end && stream->read_bytes < LONGEST_MARK_BYTES) {
            continue;
        }
        if (!stream->begun && !begin(stream, error)) {
            return false;
        }
        if (!stream->converts) {
            wd_buffer_append(&stream->text, stream->raw.data, stream->raw.size);
            stream->raw.size = 0;
        } else if (!convert(stream, at_end, error)) {
            return false;
        }
    }
    *piece = wd_buffer_bytes(&stream->text);
    return true;
}

void wd_text_stream_free(wd_text_stream *stream) {
    if (stream->converts) {
        iconv_close(stream->converter);
    }
    wd_buffer_free(&stream->raw);
    wd_buffer_free(&stream->text);
}
