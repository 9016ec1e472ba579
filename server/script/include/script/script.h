/* Reading a game's folder: its Lua files and native modules. */
#ifndef SCRIPT_SCRIPT_H
#define SCRIPT_SCRIPT_H

#include "engine/host.h"
#include "script/game_files.h"

/* Runs world.lua in a new VM, which then belongs to `game`. A host's `load_game` calls this. */
bool wd_script_load_files(wd_game_files *files, wd_runtime *runtime, wd_game *game,
                          wd_error *error);

/* The same from a folder as it is now. */
bool wd_script_load(const char *directory, wd_runtime *runtime, wd_game *game, wd_error *error);

#endif
