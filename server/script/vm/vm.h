/* A LuaJIT state that runs a game's files, fenced in and on a budget.
 *
 * It holds two kinds of Lua. The runtime (lua/) sees all of LuaJIT, and C as `require "native"`.
 * A game's code sees only what lua/sandbox.lua leaves it.
 *
 * Lua errors unwind through C. So a function that takes a lua_State may raise, must run inside
 * wd_vm_call, and keeps its memory in the present frame, which outlives the error. */
#ifndef VM_VM_H
#define VM_VM_H

#include <lauxlib.h>
#include <lua.h>

#include "base/arena.h"
#include "engine/host.h"
#include "protocol/limits.h"
#include "protocol/object.h"
#include "script/game_files.h"
#include "vm/preempt.h"

/* Declares a struct, and `name`_cdef as the same for the FFI. */
#define WD_FFI_STRUCT(name, ...)                                                                   \
    typedef struct name __VA_ARGS__ name;                                                          \
    static const char name##_cdef[] __attribute__((unused)) =                                      \
        "typedef struct " #name " " #__VA_ARGS__ " " #name ";"

/* What compiled Lua reads without a call. */
WD_FFI_STRUCT(wd_vm_shared, {
    double epoch;  /* even; grows whenever a pointer into the world may have gone stale */
    double serial; /* names the present call */
    double dt;
    double moves;    /* see lua/moves.lua */
    int32_t untidy;  /* refs have left things that only the present call needs */
    int32_t depth;   /* of calls within calls */
    int32_t stopped; /* the call must end, and nothing may catch that */
    int32_t loops;   /* how many are open */
});

typedef enum wd_budget_kind { WD_BUDGET_COMMAND, WD_BUDGET_SYSTEM, WD_BUDGET_LOAD } wd_budget_kind;

typedef struct wd_budget {
    wd_budget_kind kind;
    uint64_t checked_ns;   /* on the coarse wall clock */
    uint64_t cpu_start_ns; /* zero until the call has lasted long enough to be worth timing */
    uintptr_t stack_base;  /* of C; zero between calls */
    bool stack_ran_out;
    wd_preempt_flags flags;
    lua_State *const *running_thread; /* see stack.h */

    lua_Alloc allocate; /* LuaJIT's own */
    void *allocator;
    size_t heap_bytes;
    size_t heap_review_bytes; /* past this, collect to learn how much is really in use */
    size_t heap_kept_bytes;   /* in use at the last review */
} wd_budget;

/* One call into Lua. They nest, as when a command runs a visitor. */
typedef struct wd_frame {
    const char *source;
    double serial, dt;
    lua_State *thread; /* where a nested call would run */
    wd_arena arena;
    wd_buffer buffer;
    msgpack_zone *zone;
} wd_frame;

enum { WD_CALL_DEPTH = 64 };

typedef struct wd_vm_def {
    wd_game_files *files; /* retained */
    const wd_limits *limits;
    void *context;
    void (*log)(void *context, wd_log_level level, wd_bytes text);
} wd_vm_def;

typedef struct wd_vm {
    wd_vm_def def;
    lua_State *lua;
    lua_State *thread; /* where an outermost call runs */
    lua_State *aside;  /* an idle thread, for raw table operations at any time */
    wd_vm_shared shared;
    wd_budget budget;
    wd_error stop;   /* why, while `shared.stopped` */
    wd_error raised; /* the last that was given to Lua as text */
    bool overran;    /* the last outermost call was stopped by its budget */
    double last_serial;
    size_t collected_at_bytes;
    size_t depth;
    wd_frame frames[WD_CALL_DEPTH];
    int entry_ref, handler_ref; /* C functions that each call needs, in the registry */
    int native_ref, list_ref, extension_ref;
} wd_vm;

wd_vm *wd_vm_create(const wd_vm_def *def, wd_error *error);
void wd_vm_destroy(wd_vm *vm);

/* Between calls, given a VM: does the collector's work in proportion to what was allocated since
 * the last time, so that less of it falls within a call. */
void wd_vm_collect(void *context);

static inline wd_vm *wd_vm_of(lua_State *lua) {
    void *vm;
    lua_getallocf(lua, &vm);
    return vm;
}

static inline wd_frame *wd_vm_frame(wd_vm *vm) {
    return &vm->frames[vm->depth - 1];
}

/* Makes every ref look its value up again. */
static inline void wd_vm_touch(wd_vm *vm) {
    vm->shared.epoch += 2;
}

/* Adds functions to the runtime's module `native`; each gets `upvalue` as its first. */
void wd_vm_add_natives(lua_State *lua, const luaL_Reg *functions, void *upvalue);

/* Sets `native.NAME` to the value on top of the stack, and pops it. */
void wd_vm_set_native(lua_State *lua, const char *name);

/* Pushes `native.NAME`, where the runtime also leaves the functions that C calls. */
void wd_vm_get_native(lua_State *lua, const char *name);

/* Sets `native.NAME` to a pointer of the C type `type`. Compiled Lua can call such a function
 * without leaving its trace, but the function must not touch the Lua state. Declare a bool result
 * as uint8_t: LuaJIT corrupts its stack if it runs out of snapshots while it compiles a bool one.
 */
void wd_vm_add_pointer(lua_State *lua, const char *name, const char *type, const void *pointer);
void wd_vm_declare(lua_State *lua, const char *cdef);

/* Pushes the module lua/NAME.lua, which runs once. */
void wd_vm_import(lua_State *lua, const char *name);

static inline wd_bytes wd_lua_check_bytes(lua_State *lua, int index) {
    wd_bytes bytes;
    bytes.data = luaL_checklstring(lua, index, &bytes.size);
    return bytes;
}

static inline void wd_lua_push_bytes(lua_State *lua, wd_bytes bytes) {
    lua_pushlstring(lua, bytes.size ? bytes.data : "", bytes.size);
}

#endif
