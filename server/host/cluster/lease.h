/* This node's place in the cluster, which a thread of its own renews.
 *
 * The database lets a lease run from when it sees a renewal. Here it runs from when that was sent,
 * and for less time, so this node has stopped serving before another can have begun. */
#ifndef CLUSTER_LEASE_H
#define CLUSTER_LEASE_H

#include "hosting/games.h"
#include "persistence/registry.h"

typedef struct wd_lease wd_lease;

/* Opens the database and enrols, which may mean waiting for an earlier run's lease to end. */
wd_lease *wd_lease_open(const wd_config *config, const wd_games *games, const char *address,
                        wd_error *error);
void wd_lease_start(wd_lease *lease);

/* Resigns, and closes the database. */
void wd_lease_close(wd_lease *lease);

/* The rest is for any thread. */
wd_database *wd_lease_database(const wd_lease *lease);
uint64_t wd_lease_length_ms(const wd_lease *lease);

/* How often to renew, and to look for nodes that have not. */
uint64_t wd_lease_beat_ms(const wd_lease *lease);

/* A node that was evicted enrols again, under another number. */
uint64_t wd_lease_node(const wd_lease *lease);

/* Until when the worlds that were leased to `node` may be served; zero if that is not this node. */
uint64_t wd_lease_ends_ns(const wd_lease *lease, uint64_t node);
bool wd_lease_is_held(const wd_lease *lease);
uint64_t wd_lease_lapse_count(const wd_lease *lease);

/* Not just after an outage, when the others have not yet had their chance to renew. */
bool wd_lease_may_evict(const wd_lease *lease);

/* Always false, with WD_STORAGE_ERROR. */
bool wd_lease_refuse(wd_error *error);

#endif
