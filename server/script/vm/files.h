/* The files in a game's folder, and compiling them. */
#ifndef VM_FILES_H
#define VM_FILES_H

#include "vm/vm.h"

/* The real path of a regular file inside the folder, to be freed. NULL with WD_NOT_FOUND if there
 * is none, and with WD_FORBIDDEN if the path or a link leads outside. */
char *wd_vm_resolve(const wd_vm *vm, const char *path, wd_error *error);

/* Pushes the function of a Lua file in the folder, or raises. */
void wd_lua_load_file(lua_State *lua, const char *path);

void wd_files_open(lua_State *lua);

#endif
