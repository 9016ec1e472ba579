/* A thread with a loop, the worlds that run on it, and their connections.
 *
 * In each turn of its loop it advances the worlds that are due, makes one write for each connection
 * that has output, and sleeps until the earliest deadline. These calls are the main thread's. */
#ifndef HOST_SHARD_H
#define HOST_SHARD_H

#include "connections/connection_set.h"

typedef struct wd_shard wd_shard;

/* What they point at must outlive it. Create every shard before starting one. */
wd_shard *wd_shard_create(const wd_limits *limits, wd_connection_totals *totals,
                          wd_workers *workers);
void wd_shard_start(wd_shard *shard);

/* Once its worlds have ended: it tells its last peers, and then its thread ends. */
void wd_shard_stop(wd_shard *shard);
void wd_shard_wait(wd_shard *shard);

/* Once every shard's thread has ended, and no world is stuck. */
void wd_shard_destroy(wd_shard *shard);

wd_mailbox *wd_shard_mailbox(wd_shard *shard);

void wd_shard_open_world(wd_shard *shard, wd_hosted *world);

/* For one that has ended. Nothing that names it may be posted afterwards. */
void wd_shard_destroy_world(wd_shard *shard, wd_hosted *world);

/* Takes over a connection whose world is here. */
void wd_shard_receive(wd_shard *shard, wd_handoff *handoff);

/* When it began advancing worlds, or zero if it is not doing so. */
uint64_t wd_shard_busy_since_ns(const wd_shard *shard);

#endif
