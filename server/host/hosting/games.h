/* The folders given with --game, and the engines that run them. */
#ifndef HOST_GAMES_H
#define HOST_GAMES_H

#include "config/config.h"
#include "engine/engine.h"
#include "script/game_files.h"

typedef struct wd_game_folder {
    const char *path; /* lies in the config */
    char *name;
    char *public_path;               /* which need not exist */
    struct wd_game_version *version; /* that its worlds run on this node */
} wd_game_folder;

typedef WD_VECTOR(wd_game_folder) wd_games;

/* Checks that each has a world.lua and a name of its own. Free them after a failure too. */
bool wd_games_find(const wd_config *config, wd_games *games, wd_error *error);
void wd_games_free(wd_games *games);

/* NULL if there is none. */
const wd_game_folder *wd_games_named(const wd_games *games, wd_bytes name);

/* These are for any thread. A world that opens takes the version that the others
 * run. If none runs it, the folder is read anew, unless the version is kept: after a reload that
 * was not made the folder holds files that no world may have. */
wd_game_files *wd_game_take_files(const wd_game_folder *game);
void wd_game_return_files(const wd_game_folder *game, wd_game_files *files); /* or NULL */
size_t wd_game_world_count(const wd_game_folder *game);
void wd_game_set_files(const wd_game_folder *game, wd_game_files *files);
void wd_game_keep_files(const wd_game_folder *game);
void wd_game_stop_keeping_files(const wd_game_folder *game);

/* The game of one world, and the version of it that the world runs. */
typedef struct wd_world_game {
    _Atomic(const wd_game_folder *) folder; /* NULL if it has none; any thread may read this */
    wd_game_files *files;                   /* NULL until the game is first loaded */
    wd_game_files *trial_files;             /* loaded instead, for the length of one call */
} wd_world_game;

/* An engine's `load_game`, whose context is a wd_world_game. */
bool wd_world_game_load(void *context, wd_runtime *runtime, wd_game *game, wd_error *error);
void wd_world_game_adopt(wd_world_game *game, wd_game_files *files);
void wd_world_game_release(wd_world_game *game);

/* Loads that version in no world, so that it has read its files. */
bool wd_game_read_files(const wd_config *config, wd_game_files *files, wd_error *error);

/* `game` may be NULL. It and `world_name` must outlive the definition, and `game` its engines. */
wd_engine_def wd_games_engine_def(const wd_config *config, const char *world_name,
                                  const wd_game_folder *game);

#endif
