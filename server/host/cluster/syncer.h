/* The thread that syncs this node with the registry, one batch at a time: when it is asked to, when
 * the database notifies it, and at each beat of the lease. These calls are the main thread's. */
#ifndef CLUSTER_SYNCER_H
#define CLUSTER_SYNCER_H

#include "cluster/sync_batch.h"
#include "mailbox.h"

typedef struct wd_syncer wd_syncer;

/* `take` is called through `mailbox` with each finished batch, in order, and frees it. */
wd_syncer *wd_syncer_create(const wd_lease *lease, wd_mailbox *mailbox,
                            void (*take)(void *context, wd_sync_batch *batch), void *context);
void wd_syncer_start(wd_syncer *syncer);

/* Waits for a last batch. */
void wd_syncer_stop(wd_syncer *syncer);
void wd_syncer_destroy(wd_syncer *syncer);

/* Whether the last batch failed. */
bool wd_syncer_is_failing(const wd_syncer *syncer);

/* Between these two the next batch may be added to. Unless it is urgent, it waits for a beat. */
wd_sync_batch *wd_syncer_lock_batch(wd_syncer *syncer);
void wd_syncer_unlock_batch(wd_syncer *syncer, bool is_urgent);

#endif
