#include "vm/strings.h"

#include "vm/call.h"
#include "vm/pattern.h"

static bool take_anchor(wd_bytes *pattern) {
    const char *text = pattern->data;
    bool anchored = pattern->size && *text == '^';
    *pattern = (wd_bytes){text + anchored, pattern->size - anchored};
    return anchored;
}

static bool search(wd_matcher *matcher, size_t from, bool anchored) {
    for (size_t start = from; start <= (anchored ? from : matcher->text_bytes); start++) {
        if (wd_matcher_try(matcher, start)) {
            return true;
        }
    }
    return false;
}

static void push_span(const wd_matcher *matcher, size_t start, size_t end) {
    lua_pushlstring(matcher->lua, (const char *)matcher->text + start, end - start);
}

/* Without captures, the first is the whole match. */
static void push_capture(const wd_matcher *matcher, size_t index) {
    const wd_capture *capture = &matcher->captures[index];
    if (index == 0 && matcher->capture_count == 0) {
        push_span(matcher, matcher->start, matcher->end);
    } else if (index >= matcher->capture_count) {
        luaL_error(matcher->lua, "invalid capture index");
    } else if (!capture->closed) {
        luaL_error(matcher->lua, "unfinished capture");
    } else if (capture->is_position) {
        lua_pushnumber(matcher->lua, (double)capture->start + 1);
    } else {
        push_span(matcher, capture->start, capture->end);
    }
}

static int push_captures(const wd_matcher *matcher, size_t fewest) {
    size_t count = WD_MAX(matcher->capture_count, fewest);
    luaL_checkstack(matcher->lua, (int)count, "too many captures");
    for (size_t i = 0; i < count; i++) {
        push_capture(matcher, i);
    }
    return (int)count;
}

static size_t start_argument(lua_State *lua, size_t text_bytes) {
    lua_Integer start = luaL_optinteger(lua, 3, 1), length = (lua_Integer)text_bytes;
    start = start < 0 ? start + length : start - 1;
    return (size_t)WD_MAX(0, WD_MIN(start, length));
}

static int push_bounds(lua_State *lua, size_t start, size_t end) {
    lua_pushnumber(lua, (double)start + 1);
    lua_pushnumber(lua, (double)end);
    return 2;
}

static int push_nil(lua_State *lua) {
    lua_pushnil(lua);
    return 1;
}

static int string_find(lua_State *lua) {
    wd_bytes text = wd_lua_check_bytes(lua, 1), pattern = wd_lua_check_bytes(lua, 2);
    size_t from = start_argument(lua, text.size);
    wd_lua_checkpoint(lua);
    if (lua_toboolean(lua, 4) || strcspn(pattern.data, "^$*+?.([%-") == pattern.size) {
        const char *bytes = text.data;
        const char *found = memmem(bytes + from, text.size - from, pattern.data, pattern.size);
        size_t start = found ? (size_t)(found - bytes) : 0;
        return found ? push_bounds(lua, start, start + pattern.size) : push_nil(lua);
    }
    bool anchored = take_anchor(&pattern);
    wd_matcher matcher;
    wd_matcher_init(&matcher, lua, text, pattern);
    if (!search(&matcher, from, anchored)) {
        return push_nil(lua);
    }
    int count = push_bounds(lua, matcher.start, matcher.end);
    return count + push_captures(&matcher, 0);
}

static int string_match(lua_State *lua) {
    wd_bytes text = wd_lua_check_bytes(lua, 1), pattern = wd_lua_check_bytes(lua, 2);
    bool anchored = take_anchor(&pattern);
    wd_matcher matcher;
    wd_matcher_init(&matcher, lua, text, pattern);
    bool found = search(&matcher, start_argument(lua, text.size), anchored);
    return found ? push_captures(&matcher, 1) : push_nil(lua);
}

static int next_match(lua_State *lua) {
    enum { TEXT = 1, PATTERN, POSITION };
    wd_matcher matcher;
    wd_matcher_init(&matcher, lua, wd_lua_check_bytes(lua, lua_upvalueindex(TEXT)),
                    wd_lua_check_bytes(lua, lua_upvalueindex(PATTERN)));
    if (!search(&matcher, (size_t)lua_tonumber(lua, lua_upvalueindex(POSITION)), false)) {
        return 0;
    }
    lua_pushnumber(lua, (double)WD_MAX(matcher.end, matcher.start + 1));
    lua_replace(lua, lua_upvalueindex(POSITION));
    return push_captures(&matcher, 1);
}

static int string_gmatch(lua_State *lua) {
    luaL_checkstring(lua, 1);
    luaL_checkstring(lua, 2);
    lua_settop(lua, 2);
    lua_pushnumber(lua, 0);
    lua_pushcclosure(lua, next_match, 3);
    return 1;
}

enum { REPLACEMENT = 3 };

static void add_template(const wd_matcher *matcher, luaL_Buffer *out) {
    wd_bytes template = wd_lua_check_bytes(matcher->lua, REPLACEMENT);
    const char *bytes = template.data;
    for (size_t i = 0; i < template.size; i++) {
        bool escaped = bytes[i] == '%';
        char byte = bytes[i += escaped];
        if (!escaped || byte < '0' || byte > '9') {
            luaL_addlstring(out, &byte, 1);
            continue;
        }
        if (byte == '0') {
            push_span(matcher, matcher->start, matcher->end);
        } else {
            push_capture(matcher, (size_t)(byte - '1'));
        }
        luaL_addvalue(out);
    }
}

static void add_replacement(const wd_matcher *matcher, luaL_Buffer *out) {
    lua_State *lua = matcher->lua;
    if (lua_isstring(lua, REPLACEMENT)) {
        add_template(matcher, out);
        return;
    }
    if (lua_isfunction(lua, REPLACEMENT)) {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(matcher, 1), 1);
    } else {
        push_capture(matcher, 0);
        lua_gettable(lua, REPLACEMENT);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_span(matcher, matcher->start, matcher->end);
    } else if (!lua_isstring(lua, -1)) {
        luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    }
    luaL_addvalue(out);
}

static int string_gsub(lua_State *lua) {
    wd_bytes text = wd_lua_check_bytes(lua, 1), pattern = wd_lua_check_bytes(lua, 2);
    luaL_argcheck(lua,
                  lua_isstring(lua, REPLACEMENT) || lua_isfunction(lua, REPLACEMENT) ||
                      lua_istable(lua, REPLACEMENT),
                  REPLACEMENT, "string/function/table expected");
    lua_Integer most = luaL_optinteger(lua, 4, (lua_Integer)text.size + 1), count = 0;
    bool anchored = take_anchor(&pattern);
    wd_lua_checkpoint(lua); /* its frame is large, and a replacement may recurse */
    wd_matcher matcher;
    wd_matcher_init(&matcher, lua, text, pattern);
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    const char *bytes = text.data;
    size_t copied = 0;
    for (size_t from = 0;
         count < (anchored ? WD_MIN(most, 1) : most) && search(&matcher, from, anchored); count++) {
        luaL_addlstring(&out, bytes + copied, matcher.start - copied);
        add_replacement(&matcher, &out);
        copied = matcher.end;
        from = WD_MAX(matcher.end, matcher.start + 1);
    }
    luaL_addlstring(&out, bytes + copied, text.size - copied);
    luaL_pushresult(&out);
    lua_pushinteger(lua, count);
    return 2;
}

void wd_strings_open(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"find", string_find},
        {"match", string_match},
        {"gmatch", string_gmatch},
        {"gsub", string_gsub},
        {0},
    };
    lua_getglobal(lua, "string");
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 1);
}
