/* Reading formats, and JSON, which is a format with no conversions. What comes out lies in the
 * arena, or points into the arguments. */
#ifndef CLIENT_FORMAT_H
#define CLIENT_FORMAT_H

#include <stdarg.h>

#include "base/arena.h"
#include "data/data.h"

/* "method(a, b)". */
bool wd_format_request(wd_arena *arena, const char *format, va_list *arguments, const char **method,
                       msgpack_object *args, wd_error *error);

/* "a, b". */
bool wd_format_args(wd_arena *arena, const char *format, va_list *arguments, msgpack_object *args,
                    wd_error *error);

#endif
