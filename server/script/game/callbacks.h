/* What the engine calls: each function here fits a callback of engine/game.h, and runs the Lua
 * function that a declaration gave for it. */
#ifndef GAME_CALLBACKS_H
#define GAME_CALLBACKS_H

#include "game/script.h"

/* The context of each. */
typedef struct wd_declaration {
    wd_script *script;
    const char *source;
    int table_ref; /* what lua/declare.lua made of it, in the registry */
    wd_hook_kind hook_kind;
    wd_terms reads;
    bool has_each;
    char not_compiled[200];
} wd_declaration;

bool wd_lua_system_load(void *context, const wd_filter *filter, wd_error *error);
bool wd_lua_system_destroy(void *context, wd_error *error);
bool wd_lua_system_run(void *context, wd_system_run *run, wd_error *error);
bool wd_lua_system_watch(void *context, wd_watch_event event, wd_entity entity, wd_error *error);

bool wd_lua_command_run(void *context, const wd_type *type, const void *args, wd_buffer *result,
                        wd_error *error);

bool wd_lua_hook_run(void *context, const wd_hook_call *call, wd_error *error);

bool wd_lua_visitor_visit(void *context, wd_game_visit *visit, wd_error *error);
bool wd_lua_visitor_handle(void *context, const wd_game_visit *visit, wd_entity entity,
                           wd_error *error);
void wd_lua_visitor_release(void *context, void *handler);

bool wd_lua_machine_step(void *context, wd_machine_step *step, wd_error *error);
bool wd_lua_machine_replay(void *context, wd_entity entity, size_t state, wd_bytes record,
                           wd_error *error);
void wd_lua_machine_forget(void *context, wd_entity entity);

/* The keys of a watcher's table, by wd_watch_event. */
extern const char *const wd_lua_watch_keys[3];

#endif
