/* Lua's values, to and from MessagePack and the world's types.
 *
 * A whole number below 2^53 is an integer, and a larger integer is a 64-bit cdata. A string is str
 * if it is valid UTF-8, and else bin. A table is a list if it came as one, was made by wd.list, or
 * has just the keys 1 to n; any other is a map, sorted by key, as the order of `pairs` varies. A
 * list that came with nils in it keeps its length.
 *
 * Each of these may raise. */
#ifndef VM_VALUES_H
#define VM_VALUES_H

#include "schema/value.h"
#include "vm/vm.h"

/* The values from `first` to `last` on the stack, as a list. It lasts until the present call next
 * converts something from Lua. */
msgpack_object wd_lua_to_list(lua_State *lua, int first, int last);
msgpack_object wd_lua_to_object(lua_State *lua, int index);

msgpack_object wd_lua_number_object(double number);

/* Appends one value. */
void wd_lua_pack(lua_State *lua, int index, wd_buffer *out);

/* The same into the frame's buffer, in place of what that held. */
wd_bytes wd_lua_to_packed(lua_State *lua, int index);

void wd_lua_push_object(lua_State *lua, const msgpack_object *object);

/* No bytes push nil. */
void wd_lua_push_packed(lua_State *lua, wd_bytes packed);

/* Pushes an empty table that is marked as a list. */
void wd_lua_push_list(lua_State *lua, size_t room);

/* Pushes a copy. */
void wd_lua_push_value(lua_State *lua, const wd_type *type, const void *value);

#define WD_LUA_EXACT_BELOW (INT64_C(1) << 53)

#endif
