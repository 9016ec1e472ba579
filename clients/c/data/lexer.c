#include "data/lexer.h"

#include <errno.h>
#include <math.h>

#include "base/error_fields.h"
#include "base/text.h"
#include "data/json_form.h"

enum { QUOTED_BYTES = 24 };

char wd_lex_peek(wd_lexer *in) {
    while (*in->at == ' ' || *in->at == '\n' || *in->at == '\t' || *in->at == '\r') {
        in->at++;
    }
    return *in->at;
}

bool wd_lex_take(wd_lexer *in, const char *text) {
    if (wd_lex_peek(in) != *text) {
        return false;
    }
    size_t length = strlen(text);
    bool found = strncmp(in->at, text, length) == 0;
    in->at += found ? length : 0;
    return found;
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static size_t count_digits(const char *at) {
    size_t count = 0;
    while (is_digit(at[count])) {
        count++;
    }
    return count;
}

static bool is_in_names(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '@' && letter <= 'Z') ||
           is_digit(letter) || letter == '_' || letter == '$';
}

wd_bytes wd_lex_name(wd_lexer *in) {
    wd_lex_peek(in);
    const char *start = in->at;
    while (is_in_names(*in->at)) {
        in->at++;
    }
    return (wd_bytes){start, (size_t)(in->at - start)};
}

bool wd_lex_expected(wd_lexer *in, const char *wanted) {
    if (in->at == in->end) {
        return wd_fail(in->error, WD_BAD_REQUEST, "expected %s, but the text ends", wanted);
    }
    size_t line = WD_MAX(in->first_line, 1), column = WD_MAX(in->first_column, 1);
    for (const char *before = in->start; before < in->at; before++) {
        line += *before == '\n';
        column = *before == '\n' ? 1 : column + ((*before & 0xc0) != 0x80);
    }
    int shown = (int)WD_MIN(strcspn(in->at, "\r\n"), QUOTED_BYTES);
    if (in->first_line) {
        wd_fail(in->error, WD_BAD_REQUEST, "line %zu, column %zu: expected %s: %.*s", line, column,
                wanted, shown, in->at);
    } else {
        wd_fail(in->error, WD_BAD_REQUEST, "expected %s at line %zu, column %zu: %.*s", wanted,
                line, column, shown, in->at);
    }
    return wd_error_add_number(in->error, WD_ERROR_LINE, line);
}

/* Where a number by JSON's grammar ends, or NULL if none starts here. */
static const char *number_end(const char *at, bool *whole) {
    at += *at == '-';
    size_t digits = count_digits(at);
    bool valid = digits == 1 || (digits > 1 && *at != '0');
    at += digits;
    *whole = *at != '.' && *at != 'e' && *at != 'E';
    if (*at == '.') {
        digits = count_digits(++at);
        valid &= digits > 0;
        at += digits;
    }
    if (*at == 'e' || *at == 'E') {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        digits = count_digits(at);
        valid &= digits > 0;
        at += digits;
    }
    return valid ? at : NULL;
}

bool wd_lex_number(wd_lexer *in, msgpack_object *number) {
    bool whole;
    const char *end = number_end(in->at, &whole);
    if (!end) {
        return wd_lex_expected(in, "a number");
    }
    errno = 0;
    if (whole) {
        *number = *in->at == '-' ? wd_object_of_int(strtoll(in->at, NULL, 10))
                                 : wd_object_of_uint(strtoull(in->at, NULL, 10));
    } else {
        *number = wd_object_of_double(strtod_l(in->at, NULL, wd_json_locale()));
    }
    if (whole ? errno == ERANGE : isinf(number->via.f64)) {
        return wd_lex_expected(in, "a number that fits 64 bits");
    }
    in->at = end;
    return true;
}

static bool read_utf16_unit(const char **at, uint32_t *unit) {
    char digits[5] = {0};
    if (strncmp(*at, "\\u", 2) != 0 || strnlen(*at, 6) < 6 ||
        strspn(memcpy(digits, *at + 2, 4), "0123456789abcdefABCDEF") != 4) {
        return false;
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    *at += 6;
    return true;
}

static char *put_utf8(char *out, uint32_t point) {
    size_t more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(more ? (0xff80U >> more) | point >> 6 * more : point);
    while (more--) {
        *out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    return out;
}

static bool read_escape(wd_lexer *in, char **out) {
    static const char letters[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    const char *letter = memchr(letters, in->at[1], sizeof letters - 1);
    if (letter) {
        *(*out)++ = meanings[letter - letters];
        in->at += 2;
        return true;
    }
    const char *at = in->at;
    uint32_t point, low;
    if (!read_utf16_unit(&at, &point)) {
        return wd_lex_expected(in, "an escape such as \\\\, \\n or \\u00e9");
    }
    if (point >= 0xd800 && point <= 0xdfff) {
        if (point >= 0xdc00 || !read_utf16_unit(&at, &low) || (low & 0xfc00) != 0xdc00) {
            return wd_lex_expected(in, "a whole surrogate pair");
        }
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
    }
    *out = put_utf8(*out, point);
    in->at = at;
    return true;
}

bool wd_lex_string(wd_lexer *in, msgpack_object *string) {
    const char *close = in->at + 1;
    while (close < in->end && *close != *in->at) {
        close += *close == '\\' && close + 1 < in->end ? 2 : 1;
    }
    if (close == in->end) {
        return wd_lex_expected(in, "a closing quote for the string");
    }
    size_t size = (size_t)(close - in->at);
    if (!wd_text_is_utf8((wd_bytes){in->at, size})) {
        return wd_lex_expected(in, "UTF-8 in the string");
    }
    char *start = wd_arena_alloc(in->arena, size), *out = start;
    for (in->at++; in->at < close;) {
        if (*in->at != '\\') {
            *out++ = *in->at++;
        } else if (!read_escape(in, &out)) {
            return false;
        }
    }
    in->at++;
    *string = wd_object_of_text((wd_bytes){start, (size_t)(out - start)});
    return true;
}
