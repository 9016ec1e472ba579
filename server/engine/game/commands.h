#ifndef ENGINE_COMMANDS_H
#define ENGINE_COMMANDS_H

#include "game/players.h"

/* A player is told only of the commands that players may call. */
static inline bool wd_command_is_listed(const wd_command *command, const wd_viewer *viewer) {
    return !viewer || (command->def.callers & WD_BY_PLAYER);
}

/* Lays out each command's arguments. */
bool wd_commands_install(wd_engine *engine, wd_error *error);

/* `{name: {read_only, defaults}}`, for the commands that have either. */
void wd_commands_pack_options(const wd_game *game, const wd_viewer *viewer, wd_buffer *out);

bool wd_command_is_read_only(const wd_game *game, wd_bytes name);

/* Runs a command that another world has posted, all or nothing. `args` are packed. */
bool wd_command_run_letter(wd_engine *engine, wd_bytes sender, wd_bytes name, wd_bytes args,
                           wd_error *error);

/* Declares the interaction AddChild, unless the game has a component of that name. */
void wd_interactions_declare(wd_game *game);

#endif
