/* One sync with the registry: all that the main thread wanted since the last, and what was found.
 *
 * No node keeps a copy of where other nodes' worlds are. It asks, so the answer is never stale, and
 * what is asked meanwhile shares the next batch. */
#ifndef CLUSTER_SYNC_BATCH_H
#define CLUSTER_SYNC_BATCH_H

#include "cluster/lease.h"

typedef enum wd_registry_lookup_kind {
    WD_FIND_WORLD, /* `name` */
    WD_FIND_NODE,  /* `name` is its address */
    WD_FIND_ROOM,  /* for a new world, whose name is claimed if that is here */
    WD_CLAIM_HERE,
    WD_LIST_WORLDS,
    WD_READ_NODES, /* no more than the batch's list of nodes */
} wd_registry_lookup_kind;

typedef enum wd_lookup_outcome {
    WD_NOT_YET, /* ask again; `error` says why */
    WD_REFUSED,
    WD_HERE,
    WD_THERE,
    WD_SENT_THERE,
} wd_lookup_outcome;

/* It owns its texts and its message. */
typedef struct wd_registry_lookup {
    wd_registry_lookup_kind kind;
    char *name, *game;
    bool is_temporary;
    bool needs_counts; /* of each node's worlds, fresh */
    wd_buffer message; /* unless it is empty, it is sent to another node that is found */
    uint64_t timeline; /* if not zero, the lookup fails once the database has another */

    wd_lookup_outcome outcome;
    uint64_t node, lease;
    wd_error error;
} wd_registry_lookup;

/* A world that this node no longer runs. */
typedef struct wd_departure {
    uint64_t lease;
    const char *game; /* lasts as long as the daemon */
    uint64_t to_node; /* zero for the least loaded */
    bool is_main;
    bool is_done;
} wd_departure;

typedef WD_VECTOR(wd_departure) wd_departures;

/* All zero asks for nothing but messages. */
typedef struct wd_sync_batch {
    bool is_draining, is_stopping; /* both hold for later batches too */
    bool is_survey; /* also evict expired nodes, place unhosted worlds, and read this node's */
    wd_departures departures;
    WD_VECTOR(wd_registry_lookup *) lookups;
    WD_VECTOR(uint64_t) reserved_nodes; /* one for each new world that is on its way to a node */
    wd_node_messages outgoing;
    size_t sent_count;

    uint64_t node; /* this one */
    wd_error error;
    wd_nodes nodes;
    bool has_assigned; /* a survey got as far as reading `assigned` */
    wd_world_records assigned, all_worlds;
    wd_world_records unhosted; /* that nobody hosted when the survey began */
    wd_node_messages incoming;
} wd_sync_batch;

/* Blocks, and stops at the first failure. */
void wd_sync_batch_run(wd_sync_batch *batch, wd_registry *registry, const wd_lease *lease);

/* Frees all but the lookups, which belong to the relay. */
void wd_sync_batch_free(wd_sync_batch *batch);

#endif
