#include "script/script.h"

#include "game/loops.h"
#include "game/prepared.h"
#include "game/profile.h"
#include "vm/files.h"
#include "world/edit.h"

static void log_to_runtime(void *runtime, wd_log_level level, wd_bytes text) {
    wd_runtime_log(runtime, level, text);
}

static void release(void *context) {
    wd_script *script = context;
    wd_vm_destroy(script->vm);
    wd_loops_free(script);
    wd_profile_free(script);
    wd_vector_free(&script->found);
    wd_vector_free(&script->components);
    wd_modules_free(&script->modules);
    wd_arena_free(&script->arena);
    free(script);
}

wd_script *wd_script_running(lua_State *lua) {
    wd_script *script = wd_script_of(lua);
    if (script->game) {
        wd_lua_raise(lua, &(wd_error){WD_SCRIPT_ERROR, "the world is not there while loading"});
    }
    return script;
}

static void call_native(lua_State *lua, const char *name) {
    wd_vm_get_native(lua, name);
    lua_call(lua, 0, 0);
}

static void load(lua_State *lua, void *context) {
    wd_script *script = context;
    wd_vm_add_pointer(lua, "script", "void *", script);
    wd_declare_open(lua, script);
    wd_journal_open(lua, script);
    wd_loops_open(lua, script);
    wd_methods_open(lua, script);
    wd_operations_open(lua);
    wd_prepared_call_open(lua, script);
    wd_profile_open(lua, script);
    wd_refs_open(lua, script);
    wd_vm_import(lua, "world");
    script->world_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    wd_vm_import(lua, "worldd");

    wd_lua_load_file(lua, "world.lua");
    lua_call(lua, 0, 0);
    call_native(lua, "finish_loading");
}

bool wd_script_load_files(wd_game_files *files, wd_runtime *runtime, wd_game *game,
                          wd_error *error) {
    wd_vm_def def = {
        .files = files,
        .limits = wd_runtime_limits(runtime),
        .context = runtime,
        .log = log_to_runtime,
    };
    wd_vm *vm = wd_vm_create(&def, error);
    if (!vm) {
        return false;
    }
    wd_script *script = WD_NEW(wd_script);
    script->vm = vm;
    script->runtime = runtime;
    script->game = game;
    script->ops = wd_runtime_ops(runtime);
    script->world = wd_runtime_world(runtime);
    script->schema = wd_world_schema(script->world);
    wd_game_own(game, script, release);
    wd_game_after_tick(game, wd_vm_collect, vm);
    wd_game_profiler(game, wd_profile_report, script);

    bool ok = wd_vm_call(vm, &(wd_vm_call_def){"world.lua", WD_BUDGET_LOAD, load, script}, error);
    script->game = NULL;
    return ok;
}

bool wd_script_load(const char *directory, wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_game_files *files = wd_game_files_create(directory);
    bool ok = wd_script_load_files(files, runtime, game, error);
    wd_game_files_release(files);
    return ok;
}
