#include "text_file/text_file.h"

#include <errno.h>
#include <stdio.h>

enum { LARGEST_FILE_BYTES = 1 << 20 };

static bool begins_with(const wd_buffer *text, const char *mark) {
    return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

bool wd_text_file_read(const char *path, wd_buffer *text, wd_error *error) {
    FILE *file = fopen(path, "rbe");
    int failure = errno;
    if (file) {
        size_t room = LARGEST_FILE_BYTES + 1;
        text->size = fread(wd_buffer_reserve(text, room), 1, room, file);
        failure = ferror(file) ? errno : text->size == room ? EFBIG : 0;
        (void)fclose(file);
    }
    if (failure) {
        return wd_fail(error, WD_BAD_VALUE, "cannot read %s: %s", path, strerror(failure));
    }
    /* It is what PowerShell's > writes. */
    if ((begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff")) &&
        memchr(text->data, 0, text->size)) {
        return wd_fail(error, WD_BAD_VALUE, "%s is UTF-16: save it as UTF-8", path);
    }
    if (begins_with(text, "\xef\xbb\xbf")) {
        wd_buffer_consume(text, 3);
    }
    return true;
}
