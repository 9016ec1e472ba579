/* The little that must be known of LuaJIT's stacks, and that no API reaches. */
#ifndef VM_STACK_H
#define VM_STACK_H

#include <lua.h>
#include <stdint.h>

/* Where LuaJIT notes the running thread; NULL if its structures are not laid out as expected. */
lua_State *const *wd_stack_find_running(lua_State *lua);

/* Just before an allocation is refused: brings the running thread's pointers up to date. Compiled
 * code does not keep them so, but Debian 12's LuaJIT follows them to raise "not enough memory". */
void wd_stack_repair(lua_State *const *running);

/* Where the function at a level of a suspended thread returns to. It tells apart two calls on one
 * line, and is good for nothing else. Use it only if wd_stack_find_running has succeeded. */
uint64_t wd_stack_return_address(lua_State *thread, const lua_Debug *level);

#endif
