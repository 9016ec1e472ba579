/* The module `native`, through which C and the runtime's Lua reach each other. */
#include "vm/vm.h"

void wd_vm_set_native(lua_State *lua, const char *name) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, wd_vm_of(lua)->native_ref);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

void wd_vm_get_native(lua_State *lua, const char *name) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, wd_vm_of(lua)->native_ref);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

void wd_vm_add_natives(lua_State *lua, const luaL_Reg *functions, void *upvalue) {
    for (const luaL_Reg *function = functions; function->name; function++) {
        lua_pushlightuserdata(lua, upvalue);
        lua_pushcclosure(lua, function->func, 1);
        wd_vm_set_native(lua, function->name);
    }
}

static void push_ffi_function(lua_State *lua, const char *name) {
    wd_vm_get_native(lua, "ffi");
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

void wd_vm_declare(lua_State *lua, const char *cdef) {
    push_ffi_function(lua, "cdef");
    lua_pushstring(lua, cdef);
    lua_call(lua, 1, 0);
}

void wd_vm_add_pointer(lua_State *lua, const char *name, const char *type, const void *pointer) {
    WD_CHECK(strncmp(type, "bool (", strlen("bool (")) != 0);
    push_ffi_function(lua, "cast");
    lua_pushstring(lua, type);
    lua_pushlightuserdata(lua, (void *)pointer);
    lua_call(lua, 2, 1);
    wd_vm_set_native(lua, name);
}

void wd_vm_import(lua_State *lua, const char *name) {
    wd_vm_get_native(lua, "import");
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
}
