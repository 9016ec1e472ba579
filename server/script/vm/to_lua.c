#include <math.h>

#include "vm/call.h"
#include "vm/values.h"

static void push_wide(lua_State *lua, uint64_t bits, bool is_unsigned) {
    wd_vm_get_native(lua, "wide");
    lua_pushnumber(lua, (double)(bits >> 32));
    lua_pushnumber(lua, (double)(bits & UINT32_MAX));
    lua_pushboolean(lua, is_unsigned);
    lua_call(lua, 3, 1);
}

static void push_int(lua_State *lua, int64_t number) {
    if (number > -WD_LUA_EXACT_BELOW && number < WD_LUA_EXACT_BELOW) {
        lua_pushnumber(lua, (double)number);
    } else {
        push_wide(lua, (uint64_t)number, false);
    }
}

static void push_uint(lua_State *lua, uint64_t number) {
    if (number <= INT64_MAX) {
        push_int(lua, (int64_t)number);
    } else {
        push_wide(lua, number, true);
    }
}

static void push_table(lua_State *lua, size_t item_count, size_t key_count, int metatable_ref) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_createtable(lua, (int)item_count, (int)key_count);
    if (metatable_ref != LUA_NOREF) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, metatable_ref);
        lua_setmetatable(lua, -2);
    }
}

void wd_lua_push_list(lua_State *lua, size_t room) {
    push_table(lua, room, 0, wd_vm_of(lua)->list_ref);
}

/* A table cannot end in nil, so the list on top gets its length in a metatable: see lists.lua. */
static void keep_length(lua_State *lua, size_t length) {
    lua_createtable(lua, 0, 1);
    lua_pushnumber(lua, (double)length);
    lua_setfield(lua, -2, "@length");
    lua_setmetatable(lua, -2);
}

static void push_object(lua_State *lua, const msgpack_object *object);

static void push_list(lua_State *lua, const msgpack_object_array *list) {
    wd_lua_push_list(lua, list->size);
    bool has_nil = false;
    for (uint32_t i = 0; i < list->size; i++) {
        has_nil |= list->ptr[i].type == MSGPACK_OBJECT_NIL;
        push_object(lua, &list->ptr[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    if (has_nil) {
        keep_length(lua, list->size);
    }
}

static void push_map(lua_State *lua, const msgpack_object_map *map) {
    push_table(lua, 0, map->size, LUA_NOREF);
    for (size_t i = 0; i < map->size; i++) {
        push_object(lua, &map->ptr[i].key);
        if (lua_isnil(lua, -1) ||
            (lua_type(lua, -1) == LUA_TNUMBER && isnan(lua_tonumber(lua, -1)))) {
            luaL_error(lua, "a map has nil or NaN as a key, which a Lua table cannot have");
        }
        push_object(lua, &map->ptr[i].val);
        lua_rawset(lua, -3);
    }
}

static void push_extension(lua_State *lua, const msgpack_object_ext *extension) {
    push_table(lua, 0, 2, wd_vm_of(lua)->extension_ref);
    lua_pushinteger(lua, extension->type);
    lua_setfield(lua, -2, "type");
    wd_lua_push_bytes(lua, (wd_bytes){extension->ptr, extension->size});
    lua_setfield(lua, -2, "data");
}

static void push_object(lua_State *lua, const msgpack_object *object) {
    wd_bytes text;
    if (wd_object_text(object, &text)) {
        wd_lua_push_bytes(lua, text);
        return;
    }
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN: lua_pushboolean(lua, object->via.boolean); break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER: push_uint(lua, object->via.u64); break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: push_int(lua, object->via.i64); break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: lua_pushnumber(lua, object->via.f64); break;
    case MSGPACK_OBJECT_MAP: push_map(lua, &object->via.map); break;
    case MSGPACK_OBJECT_EXT: push_extension(lua, &object->via.ext); break;
    case MSGPACK_OBJECT_ARRAY: push_list(lua, &object->via.array); break;
    default: lua_pushnil(lua); break;
    }
}

void wd_lua_push_object(lua_State *lua, const msgpack_object *object) {
    push_object(lua, object);
}

void wd_lua_push_packed(lua_State *lua, wd_bytes packed) {
    wd_frame *frame = wd_vm_frame(wd_vm_of(lua));
    if (!frame->zone) {
        frame->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
        WD_CHECK(frame->zone);
    }
    msgpack_zone_clear(frame->zone);
    msgpack_object object;
    if (!wd_object_unpack(packed, frame->zone, &object)) {
        luaL_error(lua, "a value's nesting is over its limit (limit message_depth)");
    }
    push_object(lua, &object);
}

/* Of an array or a list. An array keeps its length even if an item is set to nil later. */
static void push_items(lua_State *lua, const wd_type *type, const uint8_t *items, size_t count) {
    const wd_type *element = type->element;
    bool may_be_nil = element->kind == WD_ENTITY || element->kind == WD_ANY,
         keeps_length = may_be_nil && type->kind == WD_ARRAY;
    wd_lua_push_list(lua, count);
    for (size_t i = 0; i < count; i++) {
        wd_lua_push_value(lua, element, items + i * element->size);
        keeps_length |= may_be_nil && lua_isnil(lua, -1);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    if (keeps_length) {
        keep_length(lua, count);
    }
}

static void push_struct(lua_State *lua, const wd_type *type, const uint8_t *value) {
    push_table(lua, 0, type->field_count, LUA_NOREF);
    for (size_t i = 0; i < type->field_count; i++) {
        const wd_field *field = &type->fields[i];
        if (!field->hidden) {
            wd_lua_push_value(lua, field->type, value + field->offset);
            lua_setfield(lua, -2, field->name);
        }
    }
}

static void push_scalar(lua_State *lua, wd_kind kind, const void *value) {
    long double number = wd_value_number(kind, value);
    if (kind == WD_BOOL) {
        lua_pushboolean(lua, number != 0);
    } else if (kind == WD_ENTITY && number == 0) {
        lua_pushnil(lua);
    } else if (kind == WD_I64) {
        push_int(lua, (int64_t)number);
    } else if (kind == WD_U64) {
        push_uint(lua, (uint64_t)number);
    } else {
        lua_pushnumber(lua, (double)number);
    }
}

void wd_lua_push_value(lua_State *lua, const wd_type *type, const void *value) {
    switch (type->kind) {
    case WD_STRING:
    case WD_BYTES: wd_lua_push_bytes(lua, wd_blob_bytes(wd_value_blob(value))); break;
    case WD_ANY: wd_lua_push_packed(lua, wd_blob_bytes(wd_value_blob(value))); break;
    case WD_OBJECT: lua_pushnil(lua); break;
    case WD_LIST: {
        wd_bytes items = wd_blob_bytes(wd_value_blob(value));
        push_items(lua, type, items.data, items.size / WD_MAX(type->element->size, 1));
        break;
    }
    case WD_ARRAY: push_items(lua, type, value, type->length); break;
    case WD_STRUCT: push_struct(lua, type, value); break;
    default: push_scalar(lua, type->kind, value); break;
    }
}
