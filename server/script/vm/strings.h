/* string.find, match, gmatch and gsub, on the matcher of pattern.h. */
#ifndef VM_STRINGS_H
#define VM_STRINGS_H

#include "vm/vm.h"

/* Replaces LuaJIT's own. */
void wd_strings_open(lua_State *lua);

#endif
