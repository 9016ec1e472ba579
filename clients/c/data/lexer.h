/* The words of JSON and of formats: punctuation, names, numbers and strings. */
#ifndef CLIENT_LEXER_H
#define CLIENT_LEXER_H

#include "base/arena.h"
#include "data/data.h"

/* The text has a zero byte at `end`. */
typedef struct wd_lexer {
    const char *start, *at, *end;
    wd_arena *arena;
    wd_error *error;
    uint64_t first_line, first_column; /* of `start`, if it is part of a file; else zero */
} wd_lexer;

/* Passes over white space, and returns the byte after it. */
char wd_lex_peek(wd_lexer *in);

/* Passes over `text` if that comes next. */
bool wd_lex_take(wd_lexer *in, const char *text);

/* Letters, digits, '_', '@' and '$'. No bytes if there are none. */
wd_bytes wd_lex_name(wd_lexer *in);

bool wd_lex_number(wd_lexer *in, msgpack_object *number);

/* The next byte must be its opening quote. */
bool wd_lex_string(wd_lexer *in, msgpack_object *string);

/* Fails with WD_BAD_REQUEST: "expected <wanted> at <the place>". */
bool wd_lex_expected(wd_lexer *in, const char *wanted);

#endif
