/* A call to the world whose arguments have been read: its names are ids, and its values are laid
 * out.
 *
 * lua/plans.lua keeps one for each call site. Compiled Lua then only stores what varies, such as a
 * radius or a field, and runs the engine's operation through the FFI. */
#ifndef GAME_PREPARED_H
#define GAME_PREPARED_H

#include "game/script.h"
#include "methods/paging.h"
#include "world/walk.h"

/* What a method takes. */
typedef struct wd_arguments {
    uint64_t schema_version;
    wd_entity entity;
    wd_terms components;
    bool names_components;
    wd_values values;
    wd_creation creation;
    wd_sending sending;
    wd_prepared_query query;
    wd_paging page;
} wd_arguments;

typedef struct wd_prepared_call {
    wd_script *script;
    wd_arguments *args; /* apart, since Lua's memory is not aligned for a long double */
    wd_arena arena;
    wd_buffer payload;
    wd_walk *walk; /* of `world:entities` */
    double began;  /* see wd_script_changes */
} wd_prepared_call;

/* Pushes an empty one, which the collector frees. */
wd_prepared_call *wd_prepared_call_push(lua_State *lua, wd_script *script);

/* Reads the values from `first` to the top of the stack, in place of what it held. It raises if the
 * method would refuse them. */
void wd_prepared_call_read(lua_State *lua, wd_prepared_call *self, const char *method, int first);

/* operations.c. This runs a `query` into the script's `found`, and returns how many of those are on
 * the page. */
int32_t wd_prepared_call_list(wd_prepared_call *self);

/* Zero if there is none. */
double wd_prepared_call_nearest(wd_prepared_call *self);

void wd_operations_open(lua_State *lua);
void wd_prepared_call_open(lua_State *lua, wd_script *script);

#endif
