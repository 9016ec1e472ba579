/* One loop, with the worlds that run on it and their connections.
 *
 * After each round of I/O it advances every world, makes one write for each connection that has
 * output, and sleeps until the earliest deadline. */
#ifndef HOST_SHARD_H
#define HOST_SHARD_H

#include "crowd.h"

/* All that it points at must outlive the shard. */
typedef struct wd_shard_def {
    const wd_limits *limits;
    wd_auth *auth;             /* NULL without auth */
    wd_tls_identity *identity; /* NULL without TLS */
    wd_origins origins;
    const char *public_folder; /* NULL without a game */
} wd_shard_def;

typedef struct wd_shard wd_shard;

wd_shard *wd_shard_create(const wd_shard_def *def);

/* Once its worlds have ended, none is stuck, and the caller has closed its own handles. */
void wd_shard_destroy(wd_shard *shard);

uv_loop_t *wd_shard_loop(wd_shard *shard);

/* Takes the store over. The world belongs to the shard. */
wd_hosted *wd_shard_open_world(wd_shard *shard, const wd_engine_def *def, wd_store *store);

/* Takes an accepted socket over. */
void wd_shard_adopt(wd_shard *shard, int descriptor);

/* Runs until `done`, which is asked after each round. */
void wd_shard_run(wd_shard *shard, bool (*done)(void *context), void *context);

/* Runs until every world has saved or failed to, and every peer has been told. */
void wd_shard_stop(wd_shard *shard);

#endif
