/* The daemon's life, from claiming its port to its last snapshot. */
#ifndef HOST_DAEMON_H
#define HOST_DAEMON_H

#include "hosting/games.h"

/* Returns after SIGTERM or SIGINT. False if it could not start, or could not save at the end. It
 * may lower the limits `connections` and `open_stores`, and settles the number of shards. */
bool wd_daemon_run(wd_config *config, const wd_games *games, wd_error *error);

#endif
