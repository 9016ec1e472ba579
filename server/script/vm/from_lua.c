#include <math.h>

#include "base/text.h"
#include "protocol/pack.h"
#include "vm/call.h"
#include "vm/values.h"

/* LuaJIT's lua.h has no name for it. */
enum { LUA_TYPE_CDATA = 10 };

/* What is sent or saved lies within a few lists and maps of the daemon's own, and msgpack-c reads
 * no more than 32 levels. */
enum { DEEPEST = 28 };

enum { FEW_KEYS = 8 };

/* Tables may share and contain each other, so a small one can stand for a huge message. */
typedef struct converter {
    lua_State *lua;
    wd_vm *vm;
    wd_arena *arena;
    size_t elements, bytes;
    wd_error error;
} converter;

static msgpack_object convert(converter *from, int index, size_t depth);

static void ensure(converter *from, bool ok) {
    if (!ok) {
        wd_lua_raise(from->lua, &from->error);
    }
}

static void count_elements(converter *from, size_t count) {
    from->elements += count;
    ensure(from, WD_WITHIN(from->vm->def.limits, message_elements, from->elements, WD_TOO_LARGE,
                           "the number of items in a value", &from->error));
}

static void *allocate(converter *from, size_t count, size_t item_bytes) {
    count_elements(from, count);
    return wd_arena_alloc(from->arena, count * item_bytes);
}

static msgpack_object from_integer(int64_t number) {
    return (msgpack_object){
        .type = number < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER,
        .via.i64 = number,
    };
}

msgpack_object wd_lua_number_object(double number) {
    if (fabs(number) < (double)WD_LUA_EXACT_BELOW && number == (double)(int64_t)number &&
        (number != 0 || !signbit(number))) {
        return from_integer((int64_t)number);
    }
    return (msgpack_object){.type = MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
}

/* Copied, as the string may belong to a table that nothing else keeps. */
static msgpack_object from_string(converter *from, int index) {
    wd_bytes text = wd_lua_check_bytes(from->lua, index);
    from->bytes += text.size;
    ensure(from, WD_WITHIN(from->vm->def.limits, message_bytes, from->bytes, WD_TOO_LARGE,
                           "the text in a value", &from->error));
    const char *copy = wd_arena_copy(from->arena, text.data, text.size);
    if (wd_text_is_utf8(text)) {
        return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, copy}};
    }
    return (msgpack_object){MSGPACK_OBJECT_BIN, .via.bin = {(uint32_t)text.size, copy}};
}

/* A ref, a query or a 64-bit integer: see lua/plain.lua. */
static msgpack_object from_special(converter *from, int index, size_t depth) {
    lua_State *lua = from->lua;
    wd_vm_get_native(lua, "plain");
    lua_pushvalue(lua, index);
    lua_call(lua, 1, 2);
    msgpack_object object;
    if (lua_isboolean(lua, -1)) {
        int64_t bits;
        memcpy(&bits, lua_topointer(lua, -2), sizeof bits);
        object = from_integer(bits);
        if (lua_toboolean(lua, -1)) {
            object.type = MSGPACK_OBJECT_POSITIVE_INTEGER;
        }
    } else {
        object = convert(from, lua_gettop(lua) - 1, depth);
    }
    lua_pop(lua, 2);
    return object;
}

static msgpack_object from_extension(converter *from, int index) {
    lua_getfield(from->lua, index, "type");
    lua_getfield(from->lua, index, "data");
    msgpack_object data = from_string(from, -1);
    int8_t type = (int8_t)lua_tointeger(from->lua, -2);
    lua_pop(from->lua, 2);
    return (msgpack_object){MSGPACK_OBJECT_EXT,
                            .via.ext = {type, data.via.bin.size, data.via.bin.ptr}};
}

static msgpack_object from_list(converter *from, int index, size_t count, size_t depth) {
    msgpack_object *items = allocate(from, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(from->lua, index, (int)i + 1);
        items[i] = convert(from, lua_gettop(from->lua), depth + 1);
        lua_pop(from->lua, 1);
    }
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, items}};
}

static int compare_keys(const void *first, const void *second) {
    const msgpack_object *a = &((const msgpack_object_kv *)first)->key;
    const msgpack_object *b = &((const msgpack_object_kv *)second)->key;
    wd_bytes text_a, text_b;
    long double number_a, number_b;
    if (a->type != b->type) {
        return a->type < b->type ? -1 : 1;
    }
    if (wd_object_text(a, &text_a) && wd_object_text(b, &text_b)) {
        return wd_bytes_compare(text_a, text_b);
    }
    if (wd_object_number(a, &number_a) && wd_object_number(b, &number_b)) {
        return (number_a > number_b) - (number_a < number_b);
    }
    return a->via.boolean - b->via.boolean;
}

/* Most maps are small, and qsort takes longer to start than this to finish. */
static void sort_pairs(msgpack_object_kv *pairs, size_t count) {
    if (count > FEW_KEYS) {
        wd_sort(pairs, count, sizeof *pairs, compare_keys);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        msgpack_object_kv pair = pairs[i];
        size_t at = i;
        for (; at > 0 && compare_keys(&pairs[at - 1], &pair) > 0; at--) {
            pairs[at] = pairs[at - 1];
        }
        pairs[at] = pair;
    }
}

static msgpack_object from_map(converter *from, int index, size_t depth) {
    lua_State *lua = from->lua;
    msgpack_object_kv few[FEW_KEYS], *pairs = few;
    size_t count = 0, room = FEW_KEYS;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        count_elements(from, 1);
        if (count == room) {
            room *= 2;
            pairs = memcpy(wd_arena_alloc(from->arena, room * sizeof *pairs), pairs,
                           count * sizeof *pairs);
        }
        msgpack_object_kv *pair = &pairs[count++];
        pair->key = convert(from, lua_gettop(lua) - 1, depth + 1);
        if (lua_istable(lua, -2) || pair->key.type == MSGPACK_OBJECT_ARRAY) {
            ensure(from, wd_fail(&from->error, WD_BAD_VALUE, "a table cannot be a key in a value"));
        }
        pair->val = convert(from, lua_gettop(lua), depth + 1);
    }
    sort_pairs(pairs, count);
    pairs = pairs == few ? wd_arena_copy(from->arena, few, count * sizeof *few) : pairs;
    return (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {(uint32_t)count, pairs}};
}

/* Counts the keys. `highest` is the largest if all of them could index a list, else infinite. */
static size_t survey(lua_State *lua, int index, double *highest) {
    size_t count = 0;
    *highest = 0;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1), count++) {
        double key = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;
        bool is_position = key >= 1 && key <= INT32_MAX && key == (int32_t)key;
        *highest = is_position ? WD_MAX(*highest, key) : INFINITY;
    }
    return count;
}

typedef enum table_kind { TABLE_PLAIN, TABLE_LIST, TABLE_EXTENSION, TABLE_SPECIAL } table_kind;

/* A list also gives the least length that it has: see lua/lists.lua. */
static table_kind kind_of_table(converter *from, int index, double *least_length) {
    lua_State *lua = from->lua;
    if (!lua_getmetatable(lua, index)) {
        return TABLE_PLAIN;
    }
    lua_pushliteral(lua, "@length");
    lua_rawget(lua, -2);
    *least_length = lua_tonumber(lua, -1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, from->vm->extension_ref);
    lua_pushliteral(lua, "@plain");
    lua_rawget(lua, -4);
    table_kind kind = !lua_isnil(lua, -3)         ? TABLE_LIST
                      : lua_rawequal(lua, -4, -2) ? TABLE_EXTENSION
                      : lua_isnil(lua, -1)        ? TABLE_PLAIN
                                                  : TABLE_SPECIAL;
    lua_pop(lua, 4);
    return kind;
}

static msgpack_object from_table(converter *from, int index, size_t depth) {
    luaL_checkstack(from->lua, LUA_MINSTACK, NULL);
    double least_length = 0;
    table_kind kind = kind_of_table(from, index, &least_length);
    if (kind == TABLE_SPECIAL) {
        return from_special(from, index, depth);
    }
    if (kind == TABLE_EXTENSION) {
        return from_extension(from, index);
    }
    if (depth >= DEEPEST) {
        ensure(from, wd_fail(&from->error, WD_TOO_LARGE,
                             "a table contains itself, or is nested more than %d deep", DEEPEST));
    }
    if (kind == TABLE_PLAIN && lua_objlen(from->lua, index) == 0) {
        return from_map(from, index, depth);
    }
    double highest;
    size_t count = survey(from->lua, index, &highest);
    if (kind == TABLE_LIST ? isfinite(highest) : count && highest == (double)count) {
        return from_list(from, index, (size_t)fmin(fmax(highest, least_length), INT32_MAX), depth);
    }
    return from_map(from, index, depth);
}

/* `depth` counts the tables around it. */
static msgpack_object convert(converter *from, int index, size_t depth) {
    switch (lua_type(from->lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    case LUA_TBOOLEAN:
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN,
                                .via.boolean = lua_toboolean(from->lua, index)};
    case LUA_TNUMBER: return wd_lua_number_object(lua_tonumber(from->lua, index));
    case LUA_TSTRING: return from_string(from, index);
    case LUA_TTABLE: return from_table(from, index, depth);
    case LUA_TYPE_CDATA: return from_special(from, index, depth);
    default:
        wd_fail(&from->error, WD_BAD_VALUE, "a %s cannot be stored or sent",
                luaL_typename(from->lua, index));
        wd_lua_raise(from->lua, &from->error);
    }
}

static void begin(converter *from, lua_State *lua) {
    from->lua = lua;
    from->vm = wd_vm_of(lua);
    from->arena = &wd_vm_frame(from->vm)->arena;
    from->elements = from->bytes = 0;
    wd_arena_rewind(from->arena, (wd_arena_mark){0});
}

msgpack_object wd_lua_to_list(lua_State *lua, int first, int last) {
    converter from;
    begin(&from, lua);
    size_t count = last < first ? 0 : (size_t)(last - first) + 1;
    msgpack_object *items = allocate(&from, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] = convert(&from, first + (int)i, 0);
    }
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {(uint32_t)count, items}};
}

msgpack_object wd_lua_to_object(lua_State *lua, int index) {
    converter from;
    begin(&from, lua);
    return convert(&from, index < 0 ? lua_gettop(lua) + 1 + index : index, 0);
}

void wd_lua_pack(lua_State *lua, int index, wd_buffer *out) {
    msgpack_object object = wd_lua_to_object(lua, index);
    wd_pack_object(out, &object);
}

wd_bytes wd_lua_to_packed(lua_State *lua, int index) {
    wd_buffer *out = &wd_vm_frame(wd_vm_of(lua))->buffer;
    out->size = 0;
    wd_lua_pack(lua, index, out);
    return wd_buffer_bytes(out);
}
