/* Takes each host call to the node that it is for, and serves the calls of other nodes.
 *
 *     looking up <-> parked (until the next survey)
 *         `-> sent (to another node, whose reply completes it)
 *
 * A call is sent again only after a reply which says that nothing was done. No reply at all ends in
 * WD_STORAGE_ERROR, an unknown outcome. The relay belongs to the main thread. */
#ifndef CLUSTER_RELAY_H
#define CLUSTER_RELAY_H

#include <sys/queue.h>

#include "cluster/syncer.h"
#include "hosting/directory.h"

typedef struct wd_relay wd_relay;
typedef struct wd_relayed_call wd_relayed_call;
typedef struct wd_cluster wd_cluster;

/* Called after each lookup whose outcome is WD_HERE or WD_THERE. Returns true once it has completed
 * the call or passed it on, or false to be called again after the next survey. */
typedef bool wd_lookup_handler(wd_cluster *cluster, wd_relayed_call *relayed,
                               const wd_sync_batch *batch);

typedef enum wd_relay_stage { WD_LOOKING_UP, WD_PARKED, WD_SENT } wd_relay_stage;

/* A call, for as long as it depends on the database. */
struct wd_relayed_call {
    wd_registry_lookup lookup; /* first, so that it can be cast. The syncer's while looking up */
    wd_host_call *call;        /* NULL once it has been completed or passed on */
    wd_lookup_handler *handler;
    wd_admin_args args;
    uint64_t lease; /* of a world whose release it waits for */

    /* The relay's own. */
    uint64_t number, ends_ns;
    wd_relay_stage stage;
    LIST_ENTRY(wd_relayed_call) in_relay;
};

/* `cluster` is only passed on to the handlers. */
wd_relay *wd_relay_create(wd_directory *directory, wd_syncer *syncer, wd_cluster *cluster);
void wd_relay_destroy(wd_relay *relay);

/* Takes over all that `def` holds. With `may_send`, the call goes to another node that is found. */
void wd_relay_begin(wd_relay *relay, wd_relayed_call def, bool may_send);

/* Fails the calls of one world, which cannot end before they do, or with NULL all calls. */
void wd_relay_cancel(wd_relay *relay, const wd_hosted *from, const wd_error *why);

/* Whether a call of that world waits with that handler. */
bool wd_relay_has(const wd_relay *relay, const wd_hosted *from, wd_lookup_handler *handler);

/* Whether no other node's call is in progress here. */
bool wd_relay_is_idle(const wd_relay *relay);

/* For each finished batch, in this order. Between the two, follow the worlds that it assigns. */
void wd_relay_take_claims(wd_relay *relay, wd_sync_batch *batch);
void wd_relay_take_the_rest(wd_relay *relay, wd_sync_batch *batch);

#endif
