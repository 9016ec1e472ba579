/* Reaching the daemon that the command line names. */
#ifndef CLI_DAEMON_H
#define CLI_DAEMON_H

#include "core/verb.h"
#include "persistence/database.h"
#include "protocol/methods.h"
#include "worldd/client.h"

const char *wd_daemon_world(const wd_command_line *line);

/* Fills in where to connect and as whom, from the flags and the environment. */
void wd_daemon_settle(const wd_command_line *line, wd_client_def *def);

/* The same, and joins. */
wd_client *wd_daemon_open(const wd_command_line *line, wd_client_def def, wd_error *error);

/* The same, but on failure it reports why and sets `status`. */
wd_client *wd_daemon_connect(const wd_verb *verb, const wd_command_line *line, wd_client_def def,
                             int *status);

/* A cluster's database itself, for the verbs that need no node. */
wd_database *wd_daemon_open_store(const char *url, bool must_exist, wd_error *error);

/* For a world that worldctl made. If it stays, this says so. */
void wd_daemon_drop_world(wd_client *client, const char *name);

#endif
