/* The files in a game's folder, and compiling them. */
#ifndef VM_FILES_H
#define VM_FILES_H

#include "vm/vm.h"

/* As wd_game_files_read. */
bool wd_vm_read_file(const wd_vm *vm, const char *path, wd_bytes *content, wd_error *error);

/* Pushes the function of a Lua file in the folder, or raises. */
void wd_lua_load_file(lua_State *lua, const char *path);

void wd_files_open(lua_State *lua);

#endif
