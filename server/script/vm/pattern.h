/* Lua's patterns, matched within the call's budget. LuaJIT's own matcher cannot be interrupted,
 * and a pattern such as ".-.-.-.-x" can backtrack for years. */
#ifndef VM_PATTERN_H
#define VM_PATTERN_H

#include "vm/vm.h"

enum { WD_PATTERN_CAPTURES = 32 };

typedef struct wd_capture {
    size_t start, end;
    bool is_position; /* "()" */
    bool closed;
} wd_capture;

typedef struct wd_matcher {
    lua_State *lua;
    const uint8_t *text, *pattern;
    size_t text_bytes, pattern_bytes;
    size_t start, end; /* of the last match */
    wd_capture captures[WD_PATTERN_CAPTURES];
    size_t capture_count;
    size_t depth, steps;
} wd_matcher;

/* A '^' that anchors is the caller's to take off. */
void wd_matcher_init(wd_matcher *matcher, lua_State *lua, wd_bytes text, wd_bytes pattern);

/* Whether the pattern matches at exactly `start`. Raises for a malformed one, or over budget. */
bool wd_matcher_try(wd_matcher *matcher, size_t start);

#endif
