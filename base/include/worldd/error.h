/* How a call says why it failed.
 *
 * A function that can fail returns false, zero or NULL, changes nothing, and fills in its last
 * argument, which may be NULL. Running out of the process's memory aborts. */
#ifndef WORLDD_ERROR_H
#define WORLDD_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wd_code {
    WD_OK,
    WD_BAD_REQUEST,
    WD_UNKNOWN_METHOD,
    WD_NO_SUCH_ENTITY,
    WD_NO_SUCH_COMPONENT,
    WD_NOT_FOUND,
    WD_BAD_VALUE,
    WD_CONFLICT,
    WD_SCHEMA_CONFLICT,
    WD_PRECONDITION_FAILED,
    WD_REJECTED,
    WD_SCRIPT_ERROR,
    WD_UNAUTHENTICATED,
    WD_FORBIDDEN,
    WD_TOO_LARGE,
    WD_OVERLOADED,
    WD_STORAGE_ERROR,
    WD_REDIRECT,

    /* Only from the client library. */
    WD_UNREACHABLE,     /* nothing was sent */
    WD_CONNECTION_LOST, /* what was sent may or may not have taken effect */
    WD_KICKED,
} wd_code;

typedef struct wd_error {
    wd_code code;
    char message[508]; /* valid UTF-8; a longer one ends in "..." */
} wd_error;

/* The code as the wire spells it, such as "no_such_entity". */
const char *wd_code_name(wd_code code);

/* Fills in `error` and returns false, for `return wd_fail(...)`. The arguments may include the
 * error's own message. */
bool wd_fail(wd_error *error, wd_code code, const char *format, ...)
#ifdef __GNUC__
    __attribute__((format(printf, 3, 4), cold))
#endif
    ;

#ifdef __cplusplus
}
#endif
#endif
