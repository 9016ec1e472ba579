#include "vm/lexer.h"

#include <ctype.h>

static bool is_word_byte(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (c & 0x80);
}

static bool looks_at(const wd_lua_lexer *lexer, const char *text) {
    return (size_t)(lexer->end - lexer->at) >= strlen(text) &&
           memcmp(lexer->at, text, strlen(text)) == 0;
}

/* The number of '=' in the bracket at `at`, such as 2 for "[==["; -1 if it is no long bracket. */
static ptrdiff_t bracket_level(const char *at, const char *end, char bracket) {
    if (at == end || *at != bracket) {
        return -1;
    }
    const char *after = at + 1;
    while (after < end && *after == '=') {
        after++;
    }
    return after < end && *after == bracket ? after - at - 1 : -1;
}

static bool skip_long_bracket(wd_lua_lexer *lexer) {
    ptrdiff_t level = bracket_level(lexer->at, lexer->end, '[');
    if (level < 0) {
        return false;
    }
    while (lexer->at < lexer->end && bracket_level(lexer->at, lexer->end, ']') != level) {
        lexer->at++;
    }
    lexer->at += WD_MIN(level + 2, lexer->end - lexer->at);
    return true;
}

static void skip_blanks(wd_lua_lexer *lexer) {
    while (lexer->at < lexer->end) {
        if (*lexer->at == ' ' || (*lexer->at >= '\t' && *lexer->at <= '\r')) {
            lexer->at++;
        } else if (looks_at(lexer, "--")) {
            lexer->at += 2;
            if (!skip_long_bracket(lexer)) {
                while (lexer->at < lexer->end && *lexer->at != '\n' && *lexer->at != '\r') {
                    lexer->at++;
                }
            }
        } else {
            return;
        }
    }
}

static void skip_quoted(wd_lua_lexer *lexer) {
    char quote = *lexer->at++;
    while (lexer->at < lexer->end && *lexer->at != quote) {
        lexer->at += *lexer->at == '\\' && lexer->at + 1 < lexer->end ? 2 : 1;
    }
    lexer->at += lexer->at < lexer->end;
}

static void skip_number(wd_lua_lexer *lexer) {
    while (lexer->at < lexer->end && (is_word_byte(*lexer->at) || *lexer->at == '.')) {
        lexer->at++;
    }
}

static void skip_sign(wd_lua_lexer *lexer) {
    static const char *const long_signs[] = {"...", "..", "==", "~=", "<=", ">=", "::", "->"};
    for (size_t i = 0; i < WD_COUNT(long_signs); i++) {
        if (*lexer->at == long_signs[i][0] && looks_at(lexer, long_signs[i])) {
            lexer->at += strlen(long_signs[i]);
            return;
        }
    }
    lexer->at++;
}

wd_bytes wd_lexer_next(wd_lua_lexer *lexer) {
    skip_blanks(lexer);
    const char *start = lexer->at;
    if (start == lexer->end) {
        return (wd_bytes){start, 0};
    }
    if (isdigit((unsigned char)*start)) {
        skip_number(lexer);
    } else if (is_word_byte(*start)) {
        while (lexer->at < lexer->end && is_word_byte(*lexer->at)) {
            lexer->at++;
        }
    } else if (*start == '"' || *start == '\'') {
        skip_quoted(lexer);
    } else if (!skip_long_bracket(lexer)) {
        skip_sign(lexer);
    }
    return (wd_bytes){start, (size_t)(lexer->at - start)};
}

int wd_count_lines(const char *at, const char *end) {
    int count = 0;
    for (; at < end; at++) {
        count += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
    }
    return count;
}

bool wd_token_is(wd_bytes token, const char *words) {
    const char *text = token.data;
    for (const char *at = words; token.size && *at; at++) {
        if (*at == *text && (at == words || at[-1] == ' ') && strncmp(at, text, token.size) == 0 &&
            (at[token.size] == ' ' || !at[token.size])) {
            return true;
        }
    }
    return false;
}

bool wd_token_is_number(wd_bytes token) {
    return token.size && isdigit(*(const unsigned char *)token.data);
}

bool wd_token_is_word(wd_bytes token) {
    return token.size && is_word_byte(*(const char *)token.data) && !wd_token_is_number(token);
}

bool wd_token_is_string(wd_bytes token) {
    const char *text = token.data;
    return token.size > 1 && (*text == '"' || *text == '\'' || *text == '[');
}
