/* The main thread's loop. It has the directory of worlds, and every connection until that has
 * chosen one: TLS, HTTP and tokens are dealt with here, where they hold up no tick. */
#ifndef HOST_FRONT_H
#define HOST_FRONT_H

#include "hosting/directory.h"

/* All that it points at must outlive the front. */
typedef struct wd_front_def {
    const wd_config *config;
    const wd_games *games;
    wd_depot *depot;
    const wd_lease *lease;     /* NULL without a cluster */
    wd_auth *auth;             /* NULL without auth */
    wd_tls_identity *identity; /* NULL without TLS */
    const char *public_folder; /* NULL without a game */
} wd_front_def;

typedef struct wd_front wd_front;

wd_front *wd_front_create(const wd_front_def *def);

/* Once it has stopped, no world is stuck, and the caller has closed its own handles. */
void wd_front_destroy(wd_front *front);

uv_loop_t *wd_front_loop(wd_front *front);
wd_crowd *wd_front_crowd(wd_front *front);
wd_directory *wd_front_directory(wd_front *front);

/* Runs until `done`, which is asked after each round. */
void wd_front_run(wd_front *front, bool (*done)(void *context), void *context);

/* Once the directory is empty: runs until every peer has been told and every shard has ended. */
void wd_front_stop(wd_front *front);

#endif
