/* How a call says why it failed.
 *
 * A function that can fail returns false, zero or NULL, changes nothing, and fills in its last
 * argument, which may be NULL. Running out of the process's memory aborts. */
#ifndef WORLDD_ERROR_H
#define WORLDD_ERROR_H

#include <stdbool.h>
#include <stdint.h>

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

/* What an error is about, for programs. An error has only the fields that apply to it. They are
 * stored behind the end of its message, so a copy of the struct has them too. */
typedef enum wd_error_field {
    WD_ERROR_LIMIT,  /* text: the limit that was passed, such as "batch_ops" */
    WD_ERROR_KIND,   /* text: the kind of thing at fault, such as "component" or "world" */
    WD_ERROR_NAME,   /* text: the name of that thing */
    WD_ERROR_FILE,   /* text: the file at fault */
    WD_ERROR_LINE,   /* number: the line in it, from 1 */
    WD_ERROR_ENTITY, /* number: the entity that is missing, or that the game's code failed on */
} wd_error_field;

/* "" if the error lacks the field. The text lies inside `error`. */
const char *wd_error_text(const wd_error *error, wd_error_field field);

/* Zero if the error lacks the field. */
uint64_t wd_error_number(const wd_error *error, wd_error_field field);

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
