#include "vm/pattern.h"

#include <ctype.h>

#include "vm/call.h"

enum { STEPS_BETWEEN_CHECKS = 20000, DEEPEST = 200 };

/* The part of a pattern that tests one byte: a literal, ".", a class or a set. */
typedef struct byte_test {
    size_t start, end;
} byte_test;

static void spend(wd_matcher *matcher, size_t steps) {
    matcher->steps += steps;
    if (matcher->steps > STEPS_BETWEEN_CHECKS) {
        matcher->steps = 0;
        wd_lua_checkpoint(matcher->lua);
    }
}

/* The pattern's byte there, or -1 past its end. */
static int peek(const wd_matcher *matcher, size_t at) {
    return at < matcher->pattern_bytes ? matcher->pattern[at] : -1;
}

static byte_test read_test(const wd_matcher *matcher, size_t start) {
    size_t at = start + 1;
    if (peek(matcher, start) == '%' && peek(matcher, at++) < 0) {
        luaL_error(matcher->lua, "malformed pattern (ends with '%%')");
    }
    if (peek(matcher, start) == '[') {
        at += peek(matcher, at) == '^';
        for (bool first = true; first || peek(matcher, at) != ']'; first = false) {
            if (peek(matcher, at) < 0) {
                luaL_error(matcher->lua, "malformed pattern (missing ']')");
            }
            at += peek(matcher, at) == '%' ? 2 : 1;
        }
        at++;
    }
    return (byte_test){start, at};
}

/* What follows a '%'. The daemon stays in the C locale. */
static bool in_class(int byte, int letter) {
    bool found;
    switch (tolower(letter)) {
    case 'a': found = isalpha(byte); break;
    case 'c': found = iscntrl(byte); break;
    case 'd': found = isdigit(byte); break;
    case 'g': found = isgraph(byte); break;
    case 'l': found = islower(byte); break;
    case 'p': found = ispunct(byte); break;
    case 's': found = isspace(byte); break;
    case 'u': found = isupper(byte); break;
    case 'w': found = isalnum(byte); break;
    case 'x': found = isxdigit(byte); break;
    case 'z': found = byte == 0; break;
    default: return byte == letter;
    }
    return isupper(letter) ? !found : found;
}

/* `at` to `end` lies between the brackets. */
static bool in_set(int byte, const uint8_t *at, const uint8_t *end) {
    bool wanted = *at != '^';
    for (at += !wanted; at < end;) {
        size_t length = *at == '%' ? 2 : end - at > 2 && at[1] == '-' ? 3 : 1;
        if (length == 2 ? in_class(byte, at[1]) : at[0] <= byte && byte <= at[length - 1]) {
            return wanted;
        }
        at += length;
    }
    return !wanted;
}

static bool accepts(wd_matcher *matcher, byte_test test, int byte) {
    const uint8_t *pattern = matcher->pattern + test.start;
    spend(matcher, test.end - test.start);
    switch (*pattern) {
    case '.': return true;
    case '%': return in_class(byte, pattern[1]);
    case '[': return in_set(byte, pattern + 1, matcher->pattern + test.end - 1);
    default: return byte == *pattern;
    }
}

static bool passes(wd_matcher *matcher, byte_test test, size_t position) {
    return position < matcher->text_bytes && accepts(matcher, test, matcher->text[position]);
}

static bool match_rest(wd_matcher *matcher, size_t position, size_t at);

static bool match_repeated(wd_matcher *matcher, size_t position, byte_test test, int quantifier) {
    size_t rest = test.end + 1;
    if (quantifier == '-') {
        while (!match_rest(matcher, position, rest)) {
            if (!passes(matcher, test, position++)) {
                return false;
            }
        }
        return true;
    }
    size_t fewest = quantifier == '+', most = quantifier == '?' ? 1 : SIZE_MAX, count = 0;
    while (count < most && passes(matcher, test, position + count)) {
        count++;
    }
    for (count++; count-- > fewest;) {
        if (match_rest(matcher, position + count, rest)) {
            return true;
        }
    }
    return false;
}

static bool match_opening(wd_matcher *matcher, size_t position, size_t at) {
    if (matcher->capture_count == WD_PATTERN_CAPTURES) {
        return luaL_error(matcher->lua, "too many captures");
    }
    bool is_position = peek(matcher, at + 1) == ')';
    matcher->captures[matcher->capture_count++] = (wd_capture){
        .start = position, .end = position, .is_position = is_position, .closed = is_position};
    bool matched = match_rest(matcher, position, at + 1 + is_position);
    matcher->capture_count -= !matched;
    return matched;
}

static bool match_closing(wd_matcher *matcher, size_t position, size_t at) {
    for (size_t i = matcher->capture_count; i-- > 0;) {
        wd_capture *capture = &matcher->captures[i];
        if (!capture->closed) {
            capture->end = position;
            capture->closed = true;
            capture->closed = match_rest(matcher, position, at + 1);
            return capture->closed;
        }
    }
    return luaL_error(matcher->lua, "invalid pattern capture");
}

/* These three move `position` and `at` past what they match. */

static bool take_balanced(wd_matcher *matcher, size_t *position, size_t *at) {
    int opener = peek(matcher, *at + 2), closer = peek(matcher, *at + 3);
    if (closer < 0) {
        return luaL_error(matcher->lua, "unbalanced pattern");
    }
    *at += 4;
    if (*position == matcher->text_bytes || matcher->text[(*position)++] != opener) {
        return false;
    }
    size_t open = 1;
    while (open && *position < matcher->text_bytes) {
        int byte = matcher->text[(*position)++];
        open = byte == closer ? open - 1 : open + (byte == opener);
        spend(matcher, 1);
    }
    return !open;
}

static bool take_frontier(wd_matcher *matcher, size_t position, size_t *at) {
    if (peek(matcher, *at + 2) != '[') {
        return luaL_error(matcher->lua, "missing '[' after '%%f' in pattern");
    }
    byte_test test = read_test(matcher, *at + 2);
    *at = test.end;
    return !accepts(matcher, test, position ? matcher->text[position - 1] : 0) &&
           accepts(matcher, test, position < matcher->text_bytes ? matcher->text[position] : 0);
}

static bool take_captured(wd_matcher *matcher, size_t *position, size_t *at) {
    size_t index = (size_t)(peek(matcher, *at + 1) - '1');
    if (index >= matcher->capture_count || !matcher->captures[index].closed) {
        return luaL_error(matcher->lua, "invalid capture index");
    }
    const wd_capture *capture = &matcher->captures[index];
    size_t length = capture->end - capture->start;
    spend(matcher, length);
    if (capture->is_position || length > matcher->text_bytes - *position ||
        memcmp(matcher->text + capture->start, matcher->text + *position, length) != 0) {
        return false;
    }
    *position += length;
    *at += 2;
    return true;
}

/* Walks on for as long as there is no choice to come back to. */
static bool match_items(wd_matcher *matcher, size_t position, size_t at) {
    for (bool matching = true; matching;) {
        int item = peek(matcher, at), escaped = item == '%' ? peek(matcher, at + 1) : -1;
        spend(matcher, 1);
        if (item < 0 || (item == '$' && at + 1 == matcher->pattern_bytes)) {
            matcher->end = position;
            return item < 0 || position == matcher->text_bytes;
        }
        if (item == '(' || item == ')') {
            return (item == '(' ? match_opening : match_closing)(matcher, position, at);
        }
        if (escaped == 'b') {
            matching = take_balanced(matcher, &position, &at);
        } else if (escaped == 'f') {
            matching = take_frontier(matcher, position, &at);
        } else if (escaped >= '0' && escaped <= '9') {
            matching = take_captured(matcher, &position, &at);
        } else {
            byte_test test = read_test(matcher, at);
            int quantifier = peek(matcher, test.end);
            if (quantifier > 0 && strchr("*+-?", quantifier)) {
                return match_repeated(matcher, position, test, quantifier);
            }
            matching = passes(matcher, test, position++);
            at = test.end;
        }
    }
    return false;
}

static bool match_rest(wd_matcher *matcher, size_t position, size_t at) {
    if (++matcher->depth > DEEPEST) {
        return luaL_error(matcher->lua, "pattern too complex");
    }
    bool matched = match_items(matcher, position, at);
    matcher->depth--;
    return matched;
}

void wd_matcher_init(wd_matcher *matcher, lua_State *lua, wd_bytes text, wd_bytes pattern) {
    matcher->lua = lua;
    matcher->text = text.data;
    matcher->text_bytes = text.size;
    matcher->pattern = pattern.data;
    matcher->pattern_bytes = pattern.size;
    matcher->depth = matcher->steps = 0;
}

bool wd_matcher_try(wd_matcher *matcher, size_t start) {
    matcher->start = start;
    matcher->capture_count = 0;
    return match_rest(matcher, start, 0);
}
