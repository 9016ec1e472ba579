/* Calling Lua, and failing in it. */
#ifndef VM_CALL_H
#define VM_CALL_H

#include "vm/vm.h"

typedef struct wd_vm_call_def {
    const char *source;    /* begins the message of an error that has no line of its own */
    wd_budget_kind budget; /* a nested call shares the outermost one's */
    void (*body)(lua_State *lua, void *context);
    void *context;
} wd_vm_call_def;

/* Runs `body` on an empty stack. Fails with WD_SCRIPT_ERROR and a message that begins with the
 * game's file and line, or with whatever stopped the call. */
bool wd_vm_call(wd_vm *vm, const wd_vm_call_def *call, wd_error *error);

/* Raises an error that begins with the game's file and line. */
_Noreturn void wd_lua_raise(lua_State *lua, const wd_error *error);

/* Raises if the call is stopped or over its budget. It may run the collector. */
void wd_lua_checkpoint(lua_State *lua);

void wd_call_open(lua_State *lua);

#endif
