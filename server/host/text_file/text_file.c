#include "text_file/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum { LARGEST_FILE_BYTES = 1 << 20 };

static bool begins_with(const wd_buffer *text, const char *mark) {
    return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

static bool read_bytes(const char *path, wd_buffer *text, wd_error *error) {
    FILE *file = fopen(path, "rbe");
    int failure = errno;
    if (file) {
        size_t room = LARGEST_FILE_BYTES + 1;
        text->size = fread(wd_buffer_reserve(text, room), 1, room, file);
        failure = ferror(file) ? errno : text->size == room ? EFBIG : 0;
        (void)fclose(file);
    }
    return !failure || wd_fail(error, WD_BAD_VALUE, "cannot read %s: %s", path, strerror(failure));
}

/* It is what PowerShell's > writes. */
static bool is_utf16(const wd_buffer *text) {
    return (begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff")) &&
           memchr(text->data, 0, text->size);
}

static bool convert_utf16(wd_buffer *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return false;
    }
    wd_buffer narrow = {0};
    size_t left = text->size, room = 2 * text->size;
    char *from = (char *)text->data, *to = (char *)wd_buffer_extend(&narrow, room);
    bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    narrow.size -= room;
    wd_buffer_free(text);
    *text = narrow;
    return converted;
}

static bool drop_mark(wd_buffer *text) {
    if (begins_with(text, "\xef\xbb\xbf")) {
        wd_buffer_consume(text, 3);
    }
    return true;
}

bool wd_text_file_read(const char *path, wd_buffer *text, wd_error *error) {
    return read_bytes(path, text, error) &&
           (is_utf16(text) ? wd_fail(error, WD_BAD_VALUE, "%s is UTF-16: save it as UTF-8", path)
                           : drop_mark(text));
}

bool wd_text_file_decode(const char *path, wd_buffer *text, wd_error *error) {
    return read_bytes(path, text, error) &&
           (!is_utf16(text) || convert_utf16(text) ||
            wd_fail(error, WD_BAD_VALUE, "%s cannot be read as UTF-16: save it as UTF-8", path)) &&
           drop_mark(text);
}
