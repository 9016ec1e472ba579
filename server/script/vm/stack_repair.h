/* A way round a fault that Debian 12's LuaJIT has, and later ones do not.
 *
 * Compiled code does not keep a thread's pointers into its stack up to date, but LuaJIT follows
 * them to raise "not enough memory". No API reaches them, so this finds them by probing. */
#ifndef VM_STACK_REPAIR_H
#define VM_STACK_REPAIR_H

#include <lua.h>

/* Where LuaJIT notes the running thread; NULL if its structures are not laid out as expected. */
lua_State *const *wd_stack_find_running(lua_State *lua);

/* Just before an allocation is refused: brings the running thread's pointers up to date. */
void wd_stack_repair(lua_State *const *running);

#endif
