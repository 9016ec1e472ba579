/* The world object's methods, for a call that has no plan: see lua/sites.lua. They read their
 * arguments as the protocol's are read. lua/world.lua has the rest of the object. */
#include "game/loops.h"
#include "game/prepared.h"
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

/* The reads whose results are built straight from the world. */

static wd_prepared_call *read_arguments(lua_State *lua, const char *method) {
    wd_script *script = wd_script_running(lua);
    check_receiver(lua, script, method);
    wd_prepared_call_read(lua, script->reading, method, 2);
    return script->reading;
}

/* Those of `named` that the entity has or, if that is NULL, all. */
static void push_components(lua_State *lua, wd_script *script, wd_entity entity,
                            const wd_terms *named) {
    wd_terms shown = named ? *named : wd_entity_list(script->world, entity, &script->components);
    lua_createtable(lua, 0, (int)shown.count);
    for (size_t i = 0; i < shown.count; i++) {
        const wd_registration *component = wd_schema_component(script->schema, shown.ids[i]);
        const void *value = wd_view_get(script->ops->state, NULL, entity, component);
        if (value) {
            wd_type_is_tag(component->type) ? lua_pushboolean(lua, true)
                                            : wd_lua_push_value(lua, component->type, value);
            lua_setfield(lua, -2, component->name);
        }
    }
}

static int method_get(lua_State *lua) {
    const wd_prepared_call *call = read_arguments(lua, "get");
    push_components(lua, call->script, call->args->entity,
                    call->args->names_components ? &call->args->components : NULL);
    return 1;
}

static void push_cursor(lua_State *lua, const wd_prepared_call *call, wd_entity entity) {
    wd_buffer *packed = &wd_vm_frame(call->script->vm)->buffer;
    packed->size = 0;
    wd_paging_pack_cursor(call->script->ops->state, NULL, &call->args->page, entity, packed);
    wd_lua_push_packed(lua, wd_buffer_bytes(packed));
}

/* cursor_after(call, entity) */
static int native_cursor_after(lua_State *lua) {
    push_cursor(lua, lua_touserdata(lua, 1), wd_entity_of_number(lua_tonumber(lua, 2)));
    return 1;
}

static int method_query(lua_State *lua) {
    enum { ROWS_BETWEEN_CHECKS = 1024 };
    wd_prepared_call *call = read_arguments(lua, "query");
    wd_script *script = call->script;
    const wd_paging *page = &call->args->page;
    int count = wd_prepared_call_list(call);
    lua_createtable(lua, 0, 3);
    lua_pushnumber(lua, (double)script->ops->state->moment.tick);
    lua_setfield(lua, -2, "tick");
    wd_lua_push_list(lua, (size_t)count);
    for (int i = 0; i < count; i++) {
        wd_lua_push_list(lua, 2);
        lua_pushnumber(lua, (double)script->found.items[i]);
        lua_rawseti(lua, -2, 1);
        push_components(lua, script, script->found.items[i],
                        page->has_select ? &page->select : NULL);
        lua_rawseti(lua, -2, 2);
        lua_rawseti(lua, -2, i + 1);
        if ((i + 1) % ROWS_BETWEEN_CHECKS == 0) {
            wd_lua_checkpoint(lua);
        }
    }
    lua_setfield(lua, -2, "rows");
    if (script->found.count > (size_t)count) {
        push_cursor(lua, call, script->found.items[count - 1]);
        lua_setfield(lua, -2, "next");
    }
    return 1;
}

static int method_nearest(lua_State *lua) {
    double entity = wd_prepared_call_nearest(read_arguments(lua, "nearest"));
    entity > 0 ? lua_pushnumber(lua, entity) : lua_pushnil(lua);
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

static void push_methods(lua_State *lua, wd_script *script) {
    lua_newtable(lua);
    const wd_method *method;
    for (size_t i = 0; (method = wd_runtime_script_method(i)); i++) {
        lua_pushlightuserdata(lua, script);
        lua_pushlightuserdata(lua, (void *)method);
        lua_pushcclosure(lua, invoke, 2);
        lua_setfield(lua, -2, method->name);
    }
    static const luaL_Reg reads[] = {
        {"get", method_get}, {"query", method_query}, {"nearest", method_nearest}, {0}};
    lua_pushlightuserdata(lua, script);
    luaL_setfuncs(lua, reads, 1);
}

void wd_methods_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"cursor_after", native_cursor_after},
        {"reject", native_reject},
        {"wide_seq", native_wide_seq},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    push_methods(lua, script);
    wd_vm_set_native(lua, "methods");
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
}
