/* Worlds that are never stored or served, for trying a game out. */
#ifndef HOST_THROWAWAY_H
#define HOST_THROWAWAY_H

#include "hosting/games.h"

/* --check: opens and destroys one for each game, and says so on standard output. */
bool wd_throwaway_check(const wd_config *config, const wd_games *games, wd_error *error);

/* --test: runs each game's Lua tests, and reports them on standard output. */
bool wd_throwaway_test(const wd_config *config, const wd_games *games, wd_error *error);

#endif
