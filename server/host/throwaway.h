/* Worlds that are never stored or served, for trying a game out. */
#ifndef HOST_THROWAWAY_H
#define HOST_THROWAWAY_H

#include "games.h"

/* A new, paused world of that game, whose first commit counts as done. NULL if it fails to load. */
wd_engine *wd_throwaway_open(const wd_config *config, const wd_game_folder *game, wd_error *error);

/* --check: opens and destroys one for each game, and says so on standard output. */
bool wd_throwaway_check(const wd_config *config, const wd_games *games, wd_error *error);

#endif
