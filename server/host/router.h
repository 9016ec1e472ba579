/* Gives each host call to the part of the daemon that serves it. It belongs to the main thread.
 *
 * It owns those parts, each of which uses only the ones before it: the directory of worlds, the
 * participant in work on a group, the cluster, and the coordinator of such work. */
#ifndef HOST_ROUTER_H
#define HOST_ROUTER_H

#include "group/coordinator.h"

typedef struct wd_router wd_router;

/* `mailbox` is the main thread's. All that these point at must outlive the router. */
wd_router *wd_router_create(wd_host_context host, wd_mailbox *mailbox,
                            wd_connection_totals *totals);
void wd_router_destroy(wd_router *router);

wd_directory *wd_router_directory(const wd_router *router);
wd_cluster *wd_router_cluster(const wd_router *router); /* NULL without a cluster */
wd_coordinator *wd_router_coordinator(const wd_router *router);

/* Begins to open the stored worlds, or those that a cluster gives this node. */
bool wd_router_open_worlds(wd_router *router, wd_error *error);

/* After wd_directory_stop: once it is idle, finish it, which ends the other threads. */
bool wd_router_is_idle(const wd_router *router);
void wd_router_finish(wd_router *router);

/* Takes the call over. */
void wd_router_serve(wd_router *router, wd_host_call *call);

#endif
