/* How much processor time, memory and C stack a call may use.
 *
 * No hook fires in a compiled loop, so a game's code asks for itself: see fuel.h. */
#ifndef VM_BUDGET_H
#define VM_BUDGET_H

#include "vm/vm.h"

/* Put a counting allocator in front of LuaJIT's, and take it away again before lua_close. */
void wd_budget_attach(wd_vm *vm);
void wd_budget_detach(wd_vm *vm);

void wd_budget_open(lua_State *lua);

/* Around an outermost call. `finish` stops a call that leaves too much memory in use. */
void wd_budget_start(wd_vm *vm, wd_budget_kind kind);
void wd_budget_finish(wd_vm *vm);

/* Cheap, and leaves the Lua state alone. If it says so, call `review`, which may collect, and
 * returns false if the call is stopped. */
bool wd_budget_needs_review(wd_vm *vm);
bool wd_budget_review(wd_vm *vm, lua_State *lua);

/* Ends the outermost call with `error`, whatever Lua does to catch it. The first cause stays. */
void wd_vm_stop(wd_vm *vm, const wd_error *error);

/* The same, for a call that has passed a limit. */
void wd_budget_overrun(wd_vm *vm, const wd_error *error);
void wd_budget_overrun_heap(wd_vm *vm);

#endif
