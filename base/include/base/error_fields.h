/* Failing with fields, so that no code has to search a message. worldd/error.h reads them.
 *
 * Like wd_fail, each function here returns false and takes NULL for `error`. */
#ifndef BASE_ERROR_FIELDS_H
#define BASE_ERROR_FIELDS_H

#include "base/buffer.h"
#include "worldd/error.h"

enum { WD_ERROR_FIELD_COUNT = WD_ERROR_ENTITY + 1 };

/* The field's key on the wire. */
const char *wd_error_field_name(wd_error_field field);

static inline bool wd_error_field_is_number(wd_error_field field) {
    return field == WD_ERROR_LINE || field == WD_ERROR_ENTITY;
}

static inline bool wd_error_has(const wd_error *error, wd_error_field field, const char *text) {
    return strcmp(wd_error_text(error, field), text) == 0;
}

/* Adds a field to an error that is filled in, unless it has that field already. A long message is
 * cut to make room. The fields share 255 bytes, and one that does not fit or is no text is left
 * out. */
bool wd_error_add_text(wd_error *error, wd_error_field field, wd_bytes text);
bool wd_error_add_number(wd_error *error, wd_error_field field, uint64_t number);

/* Ends the message with " (limit NAME)", and sets `limit`. */
bool wd_fail_limit(wd_error *error, wd_code code, const char *limit, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

/* Sets `kind` and `name`. */
bool wd_fail_named(wd_error *error, wd_code code, const char *kind, wd_bytes name,
                   const char *format, ...) __attribute__((format(printf, 5, 6), cold));

/* Keeps the fields of `cause`, which may be `error` itself. Use it to reword or pass on an error.
 */
bool wd_fail_from(wd_error *error, wd_code code, const wd_error *cause, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

#endif
