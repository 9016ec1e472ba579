#include "vm/vm.h"

#include <lualib.h>
#include <xxhash.h>

#include "base/random.h"
#include "vm/budget.h"
#include "vm/bytecode.h"
#include "vm/call.h"
#include "vm/files.h"
#include "vm/json.h"
#include "vm/strings.h"

static void load_embedded(lua_State *lua, const char *name) {
    wd_bytes code = wd_bytecode_of(name);
    if (luaL_loadbuffer(lua, code.data, code.size, name) != 0) {
        lua_error(lua);
    }
}

static int native_load_embedded(lua_State *lua) {
    load_embedded(lua, luaL_checkstring(lua, 1));
    return 1;
}

static int native_log(lua_State *lua) {
    static const char *const levels[] = {"debug", "info", "warn", "error", NULL};
    const wd_vm_def *def = &wd_vm_of(lua)->def;
    def->log(def->context, (wd_log_level)luaL_checkoption(lua, 1, NULL, levels),
             wd_lua_check_bytes(lua, 2));
    return 0;
}

static int new_metatable(lua_State *lua, const char *name) {
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    wd_vm_set_native(lua, name);
    return luaL_ref(lua, LUA_REGISTRYINDEX);
}

/* Games rely on the numbers that a seed gives, so this must not change. */
static uint64_t hash_seed(const char *text, size_t size_bytes) {
    return XXH3_64bits(text, size_bytes);
}

static double random_at(uint64_t start, uint64_t count) {
    return wd_random_fraction(wd_random_at(start, count));
}

static int open_runtime(lua_State *lua) {
    static const luaL_Reg natives[] = {
        {"load_embedded", native_load_embedded},
        {"log", native_log},
        {0},
    };
    wd_vm *vm = wd_vm_of(lua);
    luaL_openlibs(lua);
    vm->aside = lua_newthread(lua);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_newtable(lua);
    vm->native_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    vm->list_ref = new_metatable(lua, "List");
    wd_vm_get_native(lua, "List");
    lua_pushinteger(lua, 0);
    lua_setfield(lua, -2, "@length");
    vm->extension_ref = new_metatable(lua, "Extension");
    wd_vm_add_natives(lua, natives, NULL);
    wd_budget_open(lua);
    wd_call_open(lua);
    wd_files_open(lua);
    wd_json_open(lua);
    wd_strings_open(lua);

    load_embedded(lua, "boot");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, vm->native_ref);
    lua_call(lua, 1, 0);
    wd_vm_declare(lua, wd_vm_shared_cdef);
    wd_vm_add_pointer(lua, "shared", "wd_vm_shared *", &vm->shared);
    wd_vm_add_pointer(lua, "vm", "void *", vm);
    wd_vm_add_pointer(lua, "needs_review", "uint8_t (*)(void *)", (void *)wd_budget_needs_review);
    wd_vm_add_pointer(lua, "hash_seed", "uint64_t (*)(const char *, size_t)", (void *)hash_seed);
    wd_vm_add_pointer(lua, "random_at", "double (*)(uint64_t, uint64_t)", (void *)random_at);
    wd_vm_import(lua, "sandbox");
    return 0;
}

wd_vm *wd_vm_create(const wd_vm_def *def, wd_error *error) {
    wd_vm *vm = WD_NEW(wd_vm);
    vm->def = *def;
    wd_game_files_retain(def->files);
    vm->lua = luaL_newstate();
    WD_CHECK(vm->lua);
    wd_budget_attach(vm);
    if (lua_cpcall(vm->lua, open_runtime, NULL) != 0) {
        wd_fail(error, WD_SCRIPT_ERROR, "cannot start Lua: %s", lua_tostring(vm->lua, -1));
        wd_vm_destroy(vm);
        return NULL;
    }
    return vm;
}

void wd_vm_collect(void *context) {
    enum { WORTHWHILE_BYTES = 64 * 1024 };
    wd_vm *vm = context;
    if (vm->budget.heap_bytes > vm->collected_at_bytes + WORTHWHILE_BYTES) {
        lua_gc(vm->lua, LUA_GCSTEP, (int)((vm->budget.heap_bytes - vm->collected_at_bytes) / 1024));
        vm->collected_at_bytes = vm->budget.heap_bytes;
    }
    vm->collected_at_bytes = WD_MIN(vm->collected_at_bytes, vm->budget.heap_bytes);
}

void wd_vm_destroy(wd_vm *vm) {
    wd_budget_detach(vm);
    lua_close(vm->lua);
    for (wd_frame *frame = vm->frames; frame < vm->frames + WD_CALL_DEPTH; frame++) {
        wd_arena_free(&frame->arena);
        wd_buffer_free(&frame->buffer);
        msgpack_zone_free(frame->zone);
    }
    wd_game_files_release(vm->def.files);
    free(vm);
}
