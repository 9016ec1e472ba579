#include "worldd/error.h"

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

bool wd_fail(wd_error *error, wd_code code, const char *format, ...) {
    if (!error) {
        return false;
    }
    wd_error made = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof made.message) {
        memcpy(made.message + sizeof made.message - sizeof "...", "...", sizeof "...");
    }
    replace_invalid_utf8(made.message);
    *error = made;
    return false;
}
