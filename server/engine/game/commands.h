#ifndef ENGINE_COMMANDS_H
#define ENGINE_COMMANDS_H

#include "game/declarations.h"

/* Lays out each command's arguments. */
bool wd_commands_install(wd_engine *engine, wd_error *error);

/* Declares the interaction AddChild, unless the game has a component of that name. */
void wd_interactions_declare(wd_game *game);

#endif
