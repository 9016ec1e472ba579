/* Hands a game's declarations to the engine. lua/declare.lua has checked their shape, and passes
 * each as one table with its `source` and `name`. */
#include "game/callbacks.h"
#include "protocol/pack.h"
#include "schema/route.h"
#include "vm/files.h"
#include "vm/values.h"

enum { TABLE = 1 };

static wd_game *loading_game(lua_State *lua) {
    wd_game *game = wd_script_of(lua)->game;
    if (!game) {
        wd_lua_raise(lua, &(wd_error){WD_SCRIPT_ERROR,
                                      "a game can declare things only while it is loading"});
    }
    return game;
}

static int finish(lua_State *lua, bool ok, const wd_error *error) {
    if (!ok) {
        wd_lua_raise(lua, error);
    }
    return 0;
}

/* The getters leave what they get on the stack, which keeps it alive. */

static bool has(lua_State *lua, const char *key) {
    lua_getfield(lua, TABLE, key);
    bool found = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return found;
}

static const char *get_text(lua_State *lua, const char *key) {
    lua_getfield(lua, TABLE, key);
    return lua_tostring(lua, -1);
}

static double get_number(lua_State *lua, const char *key) {
    lua_getfield(lua, TABLE, key);
    return lua_tonumber(lua, -1);
}

static wd_bytes get_packed(lua_State *lua, const char *key) {
    lua_getfield(lua, TABLE, key);
    if (lua_isnil(lua, -1)) {
        return (wd_bytes){0};
    }
    wd_lua_push_bytes(lua, wd_lua_to_packed(lua, -1));
    return wd_lua_check_bytes(lua, -1);
}

static const char *const *get_names(lua_State *lua, const char *key, size_t *count) {
    lua_getfield(lua, TABLE, key);
    *count = lua_objlen(lua, -1);
    const char **names = lua_newuserdata(lua, *count * sizeof *names);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(lua, -2, (int)i + 1);
        names[i] = lua_tostring(lua, -1);
        lua_pop(lua, 1);
    }
    return names;
}

static wd_declaration *keep_declaration(lua_State *lua) {
    loading_game(lua);
    wd_script *script = wd_script_of(lua);
    wd_declaration *declaration = WD_ARENA_NEW(&script->arena, wd_declaration, 1);
    declaration->script = script;
    declaration->source = wd_arena_strdup(&script->arena, get_text(lua, "source"));
    lua_pushvalue(lua, TABLE);
    declaration->table_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    return declaration;
}

static int declare_settings(lua_State *lua) {
    wd_error error;
    return finish(lua, wd_game_settings(loading_game(lua), get_packed(lua, "settings"), &error),
                  &error);
}

/* declare_schema(source, method, args...) */
static int declare_schema(lua_State *lua) {
    static const char *const methods[] = {"define_type", "register", NULL};
    wd_game *game = loading_game(lua);
    wd_method_id method =
        luaL_checkoption(lua, 2, NULL, methods) ? WD_METHOD_register : WD_METHOD_define_type;
    msgpack_object args = wd_lua_to_list(lua, 3, lua_gettop(lua));
    wd_buffer *packed = &wd_vm_frame(wd_vm_of(lua))->buffer;
    packed->size = 0;
    wd_pack_object(packed, &args);
    wd_error error;
    return finish(
        lua, wd_game_schema(game, lua_tostring(lua, 1), method, wd_buffer_bytes(packed), &error),
        &error);
}

static int declare_prefab(lua_State *lua) {
    wd_game *game = loading_game(lua);
    const char *source = get_text(lua, "source"), *name = get_text(lua, "name");
    wd_error error;
    return finish(lua, wd_game_prefab(game, source, name, get_packed(lua, "prefab"), &error),
                  &error);
}

static int declare_system(lua_State *lua) {
    wd_declaration *declaration = keep_declaration(lua);
    declaration->has_each = has(lua, "has_each");
    wd_game_system def = {
        .source = declaration->source,
        .name = get_text(lua, "name"),
        .query = get_packed(lua, "query"),
        .every_ticks = (uint64_t)get_number(lua, "every"),
        .context = declaration,
        .load = has(lua, "load") ? wd_lua_system_load : NULL,
        .destroy = has(lua, "destroy") ? wd_lua_system_destroy : NULL,
        .run = has(lua, "run") ? wd_lua_system_run : NULL,
    };
    def.after = get_names(lua, "after", &def.after_count);
    for (size_t event = 0; event < WD_COUNT(wd_lua_watch_keys); event++) {
        def.watch_events |= (unsigned)has(lua, wd_lua_watch_keys[event]) << event;
    }
    def.watch = def.watch_events ? wd_lua_system_watch : NULL;
    wd_error error;
    return finish(lua, wd_game_add_system(loading_game(lua), &def, &error), &error);
}

static int declare_command(lua_State *lua) {
    wd_declaration *declaration = keep_declaration(lua);
    wd_game_command def = {
        .source = declaration->source,
        .name = get_text(lua, "name"),
        .args = get_packed(lua, "args"),
        .defaults = get_packed(lua, "defaults"),
        .read_only = has(lua, "read_only"),
        .callers = (has(lua, "by_player") ? WD_BY_PLAYER : 0U) |
                   (has(lua, "by_service") ? WD_BY_SERVICE : 0U) |
                   (has(lua, "by_world") ? WD_BY_WORLD : 0U),
        .rate_hz = get_number(lua, "rate"),
        .context = declaration,
        .run = wd_lua_command_run,
    };
    wd_error error;
    return finish(lua, wd_game_add_command(loading_game(lua), &def, &error), &error);
}

static int declare_hook(lua_State *lua) {
    static const char *const kinds[] = {
        [WD_ON_CREATE] = "on_create",
        [WD_ON_MIGRATION] = "migration",
        [WD_ON_MESSAGE] = "on_message",
        [WD_ON_PARENT] = "on_parent",
        [WD_ON_INTERACT] = "interaction",
        [WD_ON_CONNECT] = "on_connect",
        [WD_ON_JOIN] = "on_join",
        [WD_ON_LEAVE] = "on_leave",
        [WD_ON_RETURNED] = "on_returned",
        [WD_ON_MIGRATE_MAIL] = "mail",
        [WD_ON_MIGRATE_MESSAGE] = "messages",
        NULL,
    };
    wd_declaration *declaration = keep_declaration(lua);
    get_text(lua, "kind");
    declaration->hook_kind = (wd_hook_kind)luaL_checkoption(lua, lua_gettop(lua), NULL, kinds);
    wd_game_hook def = {
        .kind = declaration->hook_kind,
        .source = declaration->source,
        .name = get_text(lua, "name"),
        .context = declaration,
        .run = wd_lua_hook_run,
    };
    wd_error error;
    return finish(lua, wd_game_add_hook(loading_game(lua), &def, &error), &error);
}

static int declare_visitor(lua_State *lua) {
    wd_declaration *declaration = keep_declaration(lua);
    wd_game_visitor def = {
        .source = declaration->source,
        .name = get_text(lua, "name"),
        .interface = get_text(lua, "interface"),
        .hooks = has(lua, "hooks"),
        .context = declaration,
        .visit = wd_lua_visitor_visit,
        .handle = wd_lua_visitor_handle,
        .release = wd_lua_visitor_release,
    };
    for (int route = WD_ROUTE_UNMANAGED; route < WD_ROUTE_COUNT; route++) {
        def.callbacks |= (unsigned)has(lua, wd_route_name((wd_route)route)) << route;
    }
    wd_error error;
    return finish(lua, wd_game_add_visitor(loading_game(lua), &def, &error), &error);
}

/* Gives the pointer that the engine will hand back for its `methods`. */
static int declare_binding(lua_State *lua) {
    wd_declaration *declaration = keep_declaration(lua);
    const char *type = get_text(lua, "type"), *interface = get_text(lua, "interface");
    wd_error error;
    finish(
        lua,
        wd_game_bind(loading_game(lua), declaration->source, type, interface, declaration, &error),
        &error);
    lua_pushlightuserdata(lua, declaration);
    return 1;
}

static int declare_machine(lua_State *lua) {
    wd_declaration *declaration = keep_declaration(lua);
    wd_game_machine def = {
        .source = declaration->source,
        .name = get_text(lua, "name"),
        .start = (size_t)get_number(lua, "start") - 1,
        .context = declaration,
        .step = wd_lua_machine_step,
        .replay = wd_lua_machine_replay,
        .forget = wd_lua_machine_forget,
    };
    def.states = get_names(lua, "states", &def.state_count);
    wd_error error;
    return finish(lua, wd_game_add_machine(loading_game(lua), &def, &error), &error);
}

/* load_module(file) */
static int load_module(lua_State *lua) {
    wd_game *game = loading_game(lua);
    wd_script *script = wd_script_of(lua);
    const char *file = luaL_checkstring(lua, 1);
    wd_error error;
    wd_bytes content;
    bool ok = wd_vm_read_file(script->vm, file, &content, &error) &&
              wd_modules_load(&script->modules, content, file, script->runtime, game, &error);
    return finish(lua, ok, &error);
}

void wd_declare_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"declare_settings", declare_settings},
        {"declare_schema", declare_schema},
        {"declare_prefab", declare_prefab},
        {"declare_system", declare_system},
        {"declare_command", declare_command},
        {"declare_hook", declare_hook},
        {"declare_visitor", declare_visitor},
        {"declare_binding", declare_binding},
        {"declare_machine", declare_machine},
        {"load_module", load_module},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
}
