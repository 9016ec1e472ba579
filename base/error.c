/* The last byte of `message` counts the bytes of fields that lie just before it. Each field is one
 * byte, its wd_error_field plus one, and then a C string; numbers are in decimal.
 *
 *     "there is no entity 7" 0 ... 0   6 "7" 0   3
 *
 * Without fields that byte is zero, and so can also end the longest message. */
#include "base/error_fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

const char *wd_code_name(wd_code code) {
    static const char *const names[] = {
        [WD_OK] = "ok",
        [WD_BAD_REQUEST] = "bad_request",
        [WD_UNKNOWN_METHOD] = "unknown_method",
        [WD_NO_SUCH_ENTITY] = "no_such_entity",
        [WD_NO_SUCH_COMPONENT] = "no_such_component",
        [WD_NOT_FOUND] = "not_found",
        [WD_BAD_VALUE] = "bad_value",
        [WD_CONFLICT] = "conflict",
        [WD_SCHEMA_CONFLICT] = "schema_conflict",
        [WD_PRECONDITION_FAILED] = "precondition_failed",
        [WD_REJECTED] = "rejected",
        [WD_SCRIPT_ERROR] = "script_error",
        [WD_UNAUTHENTICATED] = "unauthenticated",
        [WD_FORBIDDEN] = "forbidden",
        [WD_TOO_LARGE] = "too_large",
        [WD_OVERLOADED] = "overloaded",
        [WD_STORAGE_ERROR] = "storage_error",
        [WD_REDIRECT] = "redirect",
        [WD_UNREACHABLE] = "unreachable",
        [WD_CONNECTION_LOST] = "connection_lost",
        [WD_KICKED] = "kicked",
    };
    return (size_t)code < WD_COUNT(names) ? names[code] : "unknown";
}

/* Messages quote what clients sent, and go back to them as MessagePack strings. */
static void replace_invalid_utf8(char *text) {
    size_t size = strlen(text);
    for (size_t at = 0; (at += wd_text_valid_bytes((wd_bytes){text + at, size - at})) < size;) {
        text[at] = '?';
    }
}

enum { LAST_BYTE = sizeof((wd_error){0}).message - 1 };

/* Ends a message that does not fit in that many bytes, its zero included, with "...". */
static void cut(char *message, size_t room_bytes) {
    memcpy(message + room_bytes - sizeof "...", "...", sizeof "...");
}

__attribute__((format(printf, 2, 0))) static wd_error make(wd_code code, const char *format,
                                                           va_list arguments) {
    wd_error made = {.code = code};
    if (vsnprintf(made.message, sizeof made.message, format, arguments) > LAST_BYTE) {
        cut(made.message, sizeof made.message);
    }
    replace_invalid_utf8(made.message);
    return made;
}

bool wd_fail(wd_error *error, wd_code code, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        *error = make(code, format, arguments);
        va_end(arguments);
    }
    return false;
}

const char *wd_error_field_name(wd_error_field field) {
    static const char *const names[WD_ERROR_FIELD_COUNT] = {
        [WD_ERROR_LIMIT] = "limit", [WD_ERROR_KIND] = "kind", [WD_ERROR_NAME] = "name",
        [WD_ERROR_FILE] = "file",   [WD_ERROR_LINE] = "line", [WD_ERROR_ENTITY] = "entity",
    };
    return names[field];
}

/* A program may have written the message itself, and left anything behind its end. */
static size_t fields_start(const wd_error *error) {
    size_t start = LAST_BYTE - (uint8_t)error->message[LAST_BYTE];
    bool is_sound = error->message[LAST_BYTE - 1] == '\0' && memchr(error->message, 0, start);
    return is_sound ? start : LAST_BYTE;
}

const char *wd_error_text(const wd_error *error, wd_error_field field) {
    for (const char *at = error->message + fields_start(error); at < error->message + LAST_BYTE;
         at += strlen(at) + 1) {
        if (*at == (int)field + 1) {
            return at + 1;
        }
    }
    return "";
}

uint64_t wd_error_number(const wd_error *error, wd_error_field field) {
    return strtoull(wd_error_text(error, field), NULL, 10);
}

bool wd_error_add_text(wd_error *error, wd_error_field field, wd_bytes text) {
    if (!error || text.size == 0 || *wd_error_text(error, field) ||
        memchr(text.data, 0, text.size) || !wd_text_is_utf8(text)) {
        return false;
    }
    size_t fields_bytes = LAST_BYTE - fields_start(error) + 1 + text.size + 1;
    if (fields_bytes > UINT8_MAX) {
        return false;
    }
    size_t start = LAST_BYTE - fields_bytes;
    if (!memchr(error->message, 0, start)) {
        cut(error->message, start);
        replace_invalid_utf8(error->message);
    }
    error->message[start] = (char)(field + 1);
    memcpy(error->message + start + 1, text.data, text.size);
    error->message[start + 1 + text.size] = '\0';
    error->message[LAST_BYTE] = (char)fields_bytes;
    return false;
}

bool wd_error_add_number(wd_error *error, wd_error_field field, uint64_t number) {
    char digits[sizeof "18446744073709551615"];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, number);
    return number && wd_error_add_text(error, field, wd_bytes_of(digits));
}

bool wd_fail_limit(wd_error *error, wd_code code, const char *limit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wd_error made = make(code, format, arguments);
    va_end(arguments);
    wd_fail(error, code, "%s (limit %s)", made.message, limit);
    return wd_error_add_text(error, WD_ERROR_LIMIT, wd_bytes_of(limit));
}

bool wd_fail_named(wd_error *error, wd_code code, const char *kind, wd_bytes name,
                   const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        wd_error made = make(code, format, arguments);
        va_end(arguments);
        wd_error_add_text(&made, WD_ERROR_KIND, wd_bytes_of(kind));
        wd_error_add_text(&made, WD_ERROR_NAME, name);
        *error = made;
    }
    return false;
}

bool wd_fail_from(wd_error *error, wd_code code, const wd_error *cause, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        wd_error made = make(code, format, arguments);
        va_end(arguments);
        for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
            /* Under any other code, `entity` is the one that the game's code ran on. */
            if (field != WD_ERROR_ENTITY || cause->code != WD_NO_SUCH_ENTITY ||
                code == cause->code) {
                wd_error_add_text(&made, field, wd_bytes_of(wd_error_text(cause, field)));
            }
        }
        *error = made;
    }
    return false;
}
