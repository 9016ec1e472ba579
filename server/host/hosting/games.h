/* The folders given with --game, and the engines that run them. */
#ifndef HOST_GAMES_H
#define HOST_GAMES_H

#include "config/config.h"
#include "engine/engine.h"

typedef struct wd_game_folder {
    const char *path; /* lies in the config */
    char *name;
    char *public_path; /* which need not exist */
} wd_game_folder;

typedef WD_VECTOR(wd_game_folder) wd_games;

/* Checks that each has a world.lua and a name of its own. Free them after a failure too. */
bool wd_games_find(const wd_config *config, wd_games *games, wd_error *error);
void wd_games_free(wd_games *games);

/* NULL if there is none. */
const wd_game_folder *wd_games_named(const wd_games *games, wd_bytes name);

/* `game` may be NULL. It and `world_name` must outlive the definition, and `game` its engines. */
wd_engine_def wd_games_engine_def(const wd_config *config, const char *world_name,
                                  const wd_game_folder *game);

#endif
