/* The tokens of Lua source, for the passes that rewrite it. Copy a lexer to look ahead. */
#ifndef VM_LEXER_H
#define VM_LEXER_H

#include "base/buffer.h"

typedef struct wd_lua_lexer {
    const char *at, *end;
} wd_lua_lexer;

static inline wd_lua_lexer wd_lexer_of(wd_bytes source) {
    return (wd_lua_lexer){source.data, (const char *)source.data + source.size};
}

/* A word, a number, a string or a sign; empty at the end. */
wd_bytes wd_lexer_next(wd_lua_lexer *lexer);

static inline wd_bytes wd_lexer_peek(wd_lua_lexer lexer) {
    return wd_lexer_next(&lexer);
}

/* How many lines end from `at` up to `end`. */
int wd_count_lines(const char *at, const char *end);

/* `words` are separated by spaces. */
bool wd_token_is(wd_bytes token, const char *words);

/* A name or a keyword. */
bool wd_token_is_word(wd_bytes token);
bool wd_token_is_number(wd_bytes token);
bool wd_token_is_string(wd_bytes token);

#endif
