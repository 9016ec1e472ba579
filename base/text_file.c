#include "base/text_file.h"

#include <errno.h>
#include <inttypes.h>

#include "base/error_fields.h"
#include "base/text.h"

enum { SMALL_FILE_BYTES = 1 << 20 };

bool wd_text_decode(wd_text_place *place, wd_bytes *bytes, wd_error *error) {
    static const char mark[3] = "\xef\xbb\xbf";
    if (!place->lines && !place->columns && bytes->size >= sizeof mark &&
        memcmp(bytes->data, mark, sizeof mark) == 0) {
        *bytes = (wd_bytes){(const char *)bytes->data + sizeof mark, bytes->size - sizeof mark};
    }
    const char *text = bytes->data;
    size_t valid_bytes = wd_text_valid_bytes(*bytes), at = 0;
    for (; at < valid_bytes && text[at]; at++) {
        place->lines += text[at] == '\n';
        place->columns = text[at] == '\n' ? 0 : place->columns + ((text[at] & 0xc0) != 0x80);
    }
    if (at == bytes->size) {
        return true;
    }
    wd_fail(error, WD_BAD_VALUE, "%s, line %" PRIu64 ", column %" PRIu64 ": " WD_EXPECTED_UTF8,
            place->file, place->lines + 1, place->columns + 1);
    wd_error_add_number(error, WD_ERROR_LINE, place->lines + 1);
    return wd_error_add_text(error, WD_ERROR_FILE, wd_bytes_of(place->file));
}

/* A small file is read in one go, so that growing the buffer leaves no copy of a secret behind. */
bool wd_text_file_read_from(FILE *file, const char *name, size_t most_bytes, wd_buffer *text,
                            wd_error *error) {
    while (!feof(file) && !ferror(file) && text->size <= most_bytes) {
        size_t room_bytes = SMALL_FILE_BYTES + 1;
        text->size += fread(wd_buffer_reserve(text, room_bytes), 1, room_bytes, file);
    }
    if (ferror(file) || text->size > most_bytes) {
        return wd_fail(error, WD_BAD_VALUE, "cannot read %s: %s", name,
                       strerror(ferror(file) ? errno : EFBIG));
    }
    wd_bytes decoded = wd_buffer_bytes(text);
    bool is_text = wd_text_decode(&(wd_text_place){.file = name}, &decoded, error);
    wd_buffer_consume(text, text->size - decoded.size);
    return is_text;
}

bool wd_text_file_read(const char *path, wd_buffer *text, wd_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return wd_fail(error, WD_BAD_VALUE, "cannot read %s: %s", path, strerror(errno));
    }
    bool read = wd_text_file_read_from(file, path, SMALL_FILE_BYTES, text, error);
    (void)fclose(file);
    return read;
}
