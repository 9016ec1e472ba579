/* Who hosts what in a cluster, and the messages between its nodes.
 *
 * A world's lease is a number that names one node, and lasts as long as that node renews its own
 * row, by the database's clock. It ends only when the holder releases it or is evicted. No call
 * keeps a transaction open, so a node that freezes holds up no other.
 *
 * A registry is one connection, for one thread. Each call blocks, and makes one try. After a
 * failure nobody knows whether it took effect, or whether it yet will. */
#ifndef PERSISTENCE_REGISTRY_H
#define PERSISTENCE_REGISTRY_H

#include "persistence/database.h"

typedef struct wd_registry wd_registry;

/* Connects when it must. Only one that `listens` can wait for notifications. */
wd_registry *wd_registry_open(wd_database *database, uint64_t silence_ms, bool listens);
void wd_registry_close(wd_registry *registry);

/* As wd_database_timeline, of its last connection. */
uint64_t wd_registry_timeline(const wd_registry *registry);

/* ---- Nodes ---- */

typedef struct wd_node {
    uint64_t id; /* never zero, and never used again */
    char *address;
    char *games; /* each name between two slashes, as in "/arena/chess/" */
    uint64_t capacity, world_count;
    bool is_draining;
    bool is_late; /* half of its lease has gone */
    bool has_expired;
} wd_node;

typedef WD_VECTOR(wd_node) wd_nodes;
void wd_nodes_free(wd_nodes *nodes);

/* Sets `node->id`. If another node still has the address, the id is zero, and `rival_mark` is a
 * number that changes whenever that node renews. */
bool wd_registry_enrol(wd_registry *registry, wd_node *node, uint64_t lease_ms,
                       uint64_t *rival_mark, wd_error *error);

/* A node that has expired may go on until it is evicted. */
bool wd_registry_renew(wd_registry *registry, uint64_t node, bool *was_evicted, wd_error *error);
bool wd_registry_set_draining(wd_registry *registry, uint64_t node, bool is_draining,
                              wd_error *error);

/* Resigning ends one node's leases. Evicting ends those of every node that has expired. */
bool wd_registry_resign(wd_registry *registry, uint64_t node, wd_error *error);
bool wd_registry_evict(wd_registry *registry, wd_error *error);

/* In order of address. Counting their worlds takes longer. */
bool wd_registry_nodes(wd_registry *registry, bool counts_worlds, wd_nodes *nodes, wd_error *error);

/* ---- Worlds ---- */

typedef struct wd_world_record {
    char *name;
    char *game; /* or NULL */
    uint64_t lease;
    uint64_t node; /* zero if none hosts it */
    bool is_temporary;
    bool is_stored; /* it has a commit */
} wd_world_record;

typedef WD_VECTOR(wd_world_record) wd_world_records;
void wd_world_records_free(wd_world_records *records);

/* Each appends, in order of name. Node zero has those that nobody hosts. */
bool wd_registry_all_worlds(wd_registry *registry, wd_world_records *records, wd_error *error);
bool wd_registry_worlds_of(wd_registry *registry, uint64_t node, wd_world_records *records,
                           wd_error *error);
bool wd_registry_world_named(wd_registry *registry, const char *name, wd_world_records *records,
                             wd_error *error);

/* Adds a world, and sets `record->lease`, which is zero if the name is taken. */
bool wd_registry_claim(wd_registry *registry, wd_world_record *record, wd_error *error);

/* These do nothing unless the world's lease is still `lease`. Passing gives it a new one, on `node`
 * or on none. Forgetting deletes a world that has no commit. */
bool wd_registry_pass(wd_registry *registry, uint64_t lease, uint64_t node, bool *was_passed,
                      wd_error *error);
bool wd_registry_forget(wd_registry *registry, uint64_t lease, wd_error *error);

/* ---- Messages, each of which arrives at most once ---- */

typedef struct wd_node_message {
    uint64_t node; /* the other one */
    wd_buffer body;
} wd_node_message;

typedef WD_VECTOR(wd_node_message) wd_node_messages;
void wd_node_messages_free(wd_node_messages *messages);

/* A statement may land long after it was given up. So nothing is sent once `from_node` is evicted,
 * or once `lease`, unless it is zero, is no longer that of the world that the message is about. */
bool wd_registry_send(wd_registry *registry, uint64_t from_node, uint64_t lease,
                      const wd_node_message *message, bool *was_sent, wd_error *error);
bool wd_registry_receive(wd_registry *registry, uint64_t node, wd_node_messages *messages,
                         wd_error *error);

/* Returns when messages may have come, nodes or leases may have changed, `descriptor` is readable,
 * or the time is up. True in the second case. */
bool wd_registry_wait(wd_registry *registry, int descriptor, uint64_t most_ms);

#endif
