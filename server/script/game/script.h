/* A VM that is one world's game: what the files of game/ share. */
#ifndef GAME_SCRIPT_H
#define GAME_SCRIPT_H

#include "engine/game.h"
#include "engine/runtime.h"
#include "native/modules.h"
#include "vm/call.h"

typedef struct wd_loop wd_loop;
typedef struct wd_profile wd_profile;

typedef struct wd_script {
    wd_vm *vm;
    wd_runtime *runtime;
    wd_game *game; /* only while it loads */
    wd_ops *ops;
    wd_world *world;
    wd_schema *schema;
    uint64_t schema_version;    /* that the runtime's refs are laid out for */
    int world_ref;              /* the world object, in the registry */
    WD_VECTOR(wd_loop *) loops; /* outermost first; those past `shared.loops` are spare */
    double opened_values;       /* how often a ref has asked to write one */
    wd_loop *batched_loop;      /* the innermost, if it is in a batch; no other can be */
    wd_arena arena;             /* what the declarations keep */
    wd_modules modules;
    wd_profile *profile; /* the latest, or NULL */

    /* Used again by each call to the world. */
    struct wd_prepared_call *reading;
    wd_ids found;
    wd_component_list components;
    size_t walked_bytes; /* that the last `world:entities` took */
} wd_script;

/* In a function added by wd_vm_add_natives with the script as its upvalue. */
static inline wd_script *wd_script_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* The same, but raises while the game is loading, when the world may not be touched. */
wd_script *wd_script_running(lua_State *lua);

/* While this stays the same, so does the world. */
static inline double wd_script_changes(const wd_script *script) {
    return script->vm->shared.epoch + script->opened_values;
}

/* A number that is no id gives zero, which names no entity. */
static inline wd_entity wd_entity_of_number(double number) {
    bool is_id = number >= 1 && number < 0x1p53 && number == (double)(int64_t)number;
    return is_id ? (wd_entity)(int64_t)number : 0;
}

/* Each adds its part of the module `native`. */
void wd_declare_open(lua_State *lua, wd_script *script);
void wd_journal_open(lua_State *lua, wd_script *script);
void wd_methods_open(lua_State *lua, wd_script *script);
void wd_refs_open(lua_State *lua, wd_script *script);

#endif
