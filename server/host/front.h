/* The main thread's loop. It has the router of host calls, and every connection until that has
 * chosen one: TLS, HTTP and tokens are dealt with here, where they hold up no tick. */
#ifndef HOST_FRONT_H
#define HOST_FRONT_H

#include "router.h"

/* All that it points at must outlive the front. */
typedef struct wd_front_def {
    const wd_config *config;
    const wd_games *games;
    wd_backend *backend;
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
wd_connection_set *wd_front_connections(wd_front *front);
wd_router *wd_front_router(wd_front *front);

/* Runs until `done`, which is asked after each turn of the loop. */
void wd_front_run(wd_front *front, bool (*done)(void *context), void *context);

/* Once the router is idle: runs until every peer has been told and every shard has ended. */
void wd_front_stop(wd_front *front);

#endif
