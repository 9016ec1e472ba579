/* Who hosts what in a cluster, and the post between its nodes.
 *
 * A world's lease is a number that names one node, and lasts as long as that node renews its own
 * row, by the database's clock. It ends only when the holder releases it or is buried. No call
 * keeps a transaction open, so a node that freezes holds up no other.
 *
 * A roster is one connection, for one thread. Each call blocks, and makes one try. After a failure
 * nobody knows whether it took effect, or whether it yet will. */
#ifndef PERSISTENCE_ROSTER_H
#define PERSISTENCE_ROSTER_H

#include "persistence/database.h"

typedef struct wd_roster wd_roster;

/* Connects when it must. One that `listens` can wait for news. */
wd_roster *wd_roster_open(wd_database *database, uint64_t silence_ms, bool listens);
void wd_roster_close(wd_roster *roster);

/* As wd_database_timeline, of its last connection. */
uint64_t wd_roster_timeline(const wd_roster *roster);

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

/* Sets `node->id`. While another has its address that is zero, and `rival_mark` is a number that
 * changes whenever the other renews. */
bool wd_roster_enrol(wd_roster *roster, wd_node *node, uint64_t lease_ms, uint64_t *rival_mark,
                     wd_error *error);

/* A node that has expired may go on until it is buried. */
bool wd_roster_renew(wd_roster *roster, uint64_t node, bool *was_buried, wd_error *error);
bool wd_roster_set_draining(wd_roster *roster, uint64_t node, bool is_draining, wd_error *error);

/* Both end leases: one node's own, and those of all that have expired. */
bool wd_roster_resign(wd_roster *roster, uint64_t node, wd_error *error);
bool wd_roster_bury(wd_roster *roster, wd_error *error);

/* In order of address. Counting their worlds takes longer. */
bool wd_roster_nodes(wd_roster *roster, bool counts_worlds, wd_nodes *nodes, wd_error *error);

/* ---- Worlds ---- */

typedef struct wd_seat {
    char *name;
    char *game; /* or NULL */
    uint64_t lease;
    uint64_t node; /* zero if none hosts it */
    bool is_temporary;
    bool is_stored; /* it has a commit */
} wd_seat;

typedef WD_VECTOR(wd_seat) wd_seats;
void wd_seats_free(wd_seats *seats);

/* Each appends, in order of name. Node zero has those that nobody hosts. */
bool wd_roster_all_seats(wd_roster *roster, wd_seats *seats, wd_error *error);
bool wd_roster_seats_of(wd_roster *roster, uint64_t node, wd_seats *seats, wd_error *error);
bool wd_roster_seat_named(wd_roster *roster, const char *name, wd_seats *seats, wd_error *error);

/* Adds a world, and sets `seat->lease`, which is zero if the name is taken. */
bool wd_roster_claim(wd_roster *roster, wd_seat *seat, wd_error *error);

/* These do nothing unless the world's lease is still `lease`. Passing gives it a new one, on `node`
 * or on none. Forgetting deletes a world that has no commit. */
bool wd_roster_pass(wd_roster *roster, uint64_t lease, uint64_t node, bool *was_passed,
                    wd_error *error);
bool wd_roster_forget(wd_roster *roster, uint64_t lease, wd_error *error);

/* ---- Post, which arrives at most once ---- */

typedef struct wd_parcel {
    uint64_t node; /* the other one */
    wd_buffer body;
} wd_parcel;

typedef WD_VECTOR(wd_parcel) wd_parcels;
void wd_parcels_free(wd_parcels *parcels);

/* A statement may land long after it was given up. So nothing is sent once `from_node` is buried,
 * or once `lease`, unless it is zero, is no longer that of the world that the parcel is about. */
bool wd_roster_send(wd_roster *roster, uint64_t from_node, uint64_t lease, const wd_parcel *parcel,
                    bool *was_sent, wd_error *error);
bool wd_roster_receive(wd_roster *roster, uint64_t node, wd_parcels *parcels, wd_error *error);

/* Returns when post may have come, nodes or leases may have changed, `descriptor` is readable, or
 * the time is up. True in the second case. */
bool wd_roster_wait(wd_roster *roster, int descriptor, uint64_t most_ms);

#endif
