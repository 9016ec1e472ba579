/* Reaching the daemon that the command line names. */
#ifndef CLI_DAEMON_H
#define CLI_DAEMON_H

#include "verbs.h"
#include "worldd/client.h"

/* Fills in what `def` leaves open from the flags and the environment, and joins. On failure it
 * reports why, sets `status` and returns NULL. */
wd_client *wd_daemon_connect(const wd_verb *verb, const wd_command_line *line, wd_client_def def,
                             int *status);

#endif
