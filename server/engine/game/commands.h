/* A game's commands: what clients and other worlds may ask it to do. */
#ifndef ENGINE_COMMANDS_H
#define ENGINE_COMMANDS_H

#include "game/players.h"

/* A player is told only of the commands that players may call. */
static inline bool wd_command_is_listed(const wd_command *command, const wd_viewer *viewer) {
    return !viewer || (command->def.callers & WD_BY_PLAYER);
}

/* Lays out each command's arguments. */
bool wd_commands_install(wd_runtime *runtime, wd_error *error);

/* `{name: {read_only, defaults}}`, for the commands that have either. */
void wd_commands_pack_options(const wd_game *game, const wd_viewer *viewer, wd_buffer *out);

bool wd_command_is_read_only(const wd_game *game, wd_bytes name);

/* A client that calls a command. */
typedef struct wd_caller {
    wd_role role;
    wd_bytes identity; /* or none */
    wd_player *player; /* NULL in any other role */
} wd_caller;

/* Runs the command that a `call` names. `caller` is NULL for another world. */
bool wd_command_call(wd_runtime *runtime, wd_call *call, const wd_caller *caller);

/* Declares the interaction AddChild, unless the game has a component of that name. */
void wd_interactions_declare(wd_game *game);

#endif
