/* The thread that makes a node's rounds: when it is asked to, when the database has news, and at
 * each beat of the lease. These calls are the main thread's. */
#ifndef CLUSTER_CLERK_H
#define CLUSTER_CLERK_H

#include "cluster/round.h"
#include "mailbox.h"

typedef struct wd_clerk wd_clerk;

/* `take` is called through `mailbox` with each finished round, in order, and frees it. */
wd_clerk *wd_clerk_create(const wd_lease *lease, wd_mailbox *mailbox,
                          void (*take)(void *context, wd_round *round), void *context);
void wd_clerk_start(wd_clerk *clerk);

/* Waits for a last round. */
void wd_clerk_stop(wd_clerk *clerk);
void wd_clerk_destroy(wd_clerk *clerk);

/* Between these two the next round may be added to. Unless it is urgent, it waits for a beat. */
wd_round *wd_clerk_open_round(wd_clerk *clerk);
void wd_clerk_close_round(wd_clerk *clerk, bool is_urgent);

#endif
