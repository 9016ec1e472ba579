/* The parts of the world object that are the engine's: see lua/world.lua for the rest. */
#include "game/loops.h"
#include "vm/values.h"
#include "world/entity.h"

static void check_receiver(lua_State *lua, const wd_script *script, const char *name) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->world_ref);
    if (lua_gettop(lua) == 1 || !lua_rawequal(lua, 1, -1)) {
        wd_error error;
        wd_fail(&error, WD_SCRIPT_ERROR, "write world:%s(...), with a colon", name);
        wd_lua_raise(lua, &error);
    }
    lua_pop(lua, 1);
}

static int invoke(lua_State *lua) {
    wd_script *script = wd_script_running(lua);
    const wd_method *method = lua_touserdata(lua, lua_upvalueindex(2));
    check_receiver(lua, script, method->name);
    wd_lua_checkpoint(lua);
    msgpack_object args = wd_lua_to_list(lua, 2, lua_gettop(lua));

    /* The engine may call back, on this thread. */
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    wd_frame *frame = wd_vm_frame(script->vm);
    frame->thread = lua;
    frame->buffer.size = 0;
    wd_script_let_go(script);
    wd_error error;
    bool ok = wd_runtime_invoke(script->runtime, method, &args, &frame->buffer, &error);
    if (!ok) {
        wd_lua_raise(lua, &error);
    }
    wd_lua_push_packed(lua, wd_buffer_bytes(&frame->buffer));
    return 1;
}

/* reject(message, data) */
static int native_reject(lua_State *lua) {
    wd_script *script = wd_script_running(lua);
    wd_lua_checkpoint(lua);
    wd_bytes data = lua_isnoneornil(lua, 2) ? (wd_bytes){0} : wd_lua_to_packed(lua, 2);
    wd_error error;
    if (WD_WITHIN(script->vm->def.limits, payload_bytes, data.size, WD_TOO_LARGE,
                  "the data of a rejection", &error)) {
        wd_fail(&error, WD_REJECTED, "%s", luaL_checkstring(lua, 1));
        wd_runtime_set_rejection(script->runtime, data);
    }
    wd_lua_raise(lua, &error);
}

/* For one too large for a Lua number. */
static int native_wide_seq(lua_State *lua) {
    wd_lua_push_value(lua, wd_type_builtin(WD_U64),
                      &wd_runtime_moment(wd_script_of(lua)->runtime)->seq);
    return 1;
}

static double draw(wd_script *script) {
    return wd_runtime_random(script->runtime);
}

enum { NOT_DONE = -2 };

/* add, set or remove of one tag on one entity, with the count that the method gives. What fails is
 * NOT_DONE, for the method itself to explain. */
static int32_t change_tag(wd_script *script, int32_t method, double number, int32_t id) {
    wd_world *world = script->world;
    wd_entity entity = wd_entity_of_number(number);
    wd_component tag = (wd_component)id;
    bool had = wd_entity_has(world, entity, &tag, 1);
    wd_script_let_go(script);
    if (wd_runtime_moment(script->runtime)->is_read_only ||
        !(method == WD_METHOD_remove
              ? wd_entity_remove(world, entity, &tag, 1, NULL)
              : wd_entity_add(world, entity, &(wd_value){tag, NULL}, 1, NULL))) {
        return NOT_DONE;
    }
    return method == WD_METHOD_set || had == (method == WD_METHOD_remove);
}

static void push_tag_methods(lua_State *lua) {
    static const wd_method_id ids[] = {WD_METHOD_add, WD_METHOD_set, WD_METHOD_remove};
    lua_newtable(lua);
    for (size_t i = 0; i < WD_COUNT(ids); i++) {
        lua_pushinteger(lua, ids[i]);
        lua_setfield(lua, -2, wd_methods[ids[i]].name);
    }
}

static void push_methods(lua_State *lua, wd_script *script) {
    lua_newtable(lua);
    const wd_method *method;
    for (size_t i = 0; (method = wd_runtime_script_method(i)); i++) {
        lua_pushlightuserdata(lua, script);
        lua_pushlightuserdata(lua, (void *)method);
        lua_pushcclosure(lua, invoke, 2);
        lua_setfield(lua, -2, method->name);
    }
}

void wd_methods_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"reject", native_reject},
        {"wide_seq", native_wide_seq},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    push_methods(lua, script);
    wd_vm_set_native(lua, "methods");
    push_tag_methods(lua);
    wd_vm_set_native(lua, "tag_methods");
    lua_pushstring(lua, wd_runtime_name(script->runtime));
    wd_vm_set_native(lua, "world_name");

    const wd_moment *moment = wd_runtime_moment(script->runtime);
    wd_vm_add_pointer(lua, "time", "const double *", &moment->time_seconds);
    wd_vm_add_pointer(lua, "now", "const double *", &moment->unix_seconds);
    wd_vm_add_pointer(lua, "tick", "const int64_t *", &moment->tick);
    wd_vm_add_pointer(lua, "caller", "const char *const *", &moment->caller.data);
    wd_vm_add_pointer(lua, "caller_bytes", "const size_t *", &moment->caller.size);
    wd_vm_add_pointer(lua, "has_seq", "const bool *", &moment->has_seq);
    wd_vm_add_pointer(lua, "seq", "const uint64_t *", &moment->seq);
    wd_vm_add_pointer(lua, "draw", "double (*)(void *)", (void *)draw);
    wd_vm_add_pointer(lua, "change_tag", "int32_t (*)(void *, int32_t, double, int32_t)",
                      (void *)change_tag);
}
