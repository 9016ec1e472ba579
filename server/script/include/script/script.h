/* Reading a game's folder: its Lua files and native modules. */
#ifndef SCRIPT_SCRIPT_H
#define SCRIPT_SCRIPT_H

#include "engine/engine.h"

/* Runs `directory`/world.lua in a new VM, which then belongs to `game`. This is what a host's
 * `load_game` calls. */
bool wd_script_load(const char *directory, wd_engine *engine, wd_game *game, wd_error *error);

#endif
