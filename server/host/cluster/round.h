/* One visit to the roster: all that the main thread wanted since the last, and what was found.
 *
 * No node keeps a copy of where other nodes' worlds are. It asks, so the answer is never stale, and
 * what is asked meanwhile shares the next round. */
#ifndef CLUSTER_ROUND_H
#define CLUSTER_ROUND_H

#include "cluster/lease.h"

typedef enum wd_inquiry_kind {
    WD_FIND_WORLD, /* `name` */
    WD_FIND_NODE,  /* `name` is its address */
    WD_FIND_ROOM,  /* for a new world, whose name is claimed if that is here */
    WD_CLAIM_HERE,
    WD_LIST_WORLDS,
    WD_LOOK_AROUND, /* only for the round's own findings */
} wd_inquiry_kind;

typedef enum wd_verdict {
    WD_NOT_YET, /* ask again; `error` says why */
    WD_REFUSED,
    WD_HERE,
    WD_THERE,
    WD_SENT_THERE,
} wd_verdict;

/* It owns its texts and its parcel. */
typedef struct wd_inquiry {
    wd_inquiry_kind kind;
    char *name, *game;
    bool is_temporary;
    bool needs_counts; /* of each node's worlds, fresh */
    wd_buffer parcel;  /* unless it is empty, it is sent to another node that is found */
    uint64_t timeline; /* unless it is zero, it is refused on any other of the database's */

    wd_verdict verdict;
    uint64_t node, lease;
    wd_error error;
} wd_inquiry;

/* A world that this node no longer runs. */
typedef struct wd_departure {
    uint64_t lease;
    const char *game; /* lasts as long as the daemon */
    uint64_t to_node; /* zero for the least loaded */
    bool is_main;
    bool is_done;
} wd_departure;

typedef WD_VECTOR(wd_departure) wd_departures;

/* All zero asks for nothing but post. */
typedef struct wd_round {
    bool is_draining, is_stopping; /* both hold for later rounds too */
    bool is_survey;                /* also bury the dead, and place the worlds that nobody hosts */
    wd_departures departures;
    WD_VECTOR(wd_inquiry *) inquiries;
    WD_VECTOR(uint64_t) expectant_nodes; /* one for each new world that is on its way to a node */
    wd_parcels outgoing;
    size_t sent_count;

    uint64_t node; /* this one */
    wd_error error;
    wd_nodes nodes;
    bool has_holdings; /* a survey got that far */
    wd_seats holdings, all_seats;
    wd_seats strays; /* that nobody hosted when the survey began */
    wd_parcels incoming;
} wd_round;

/* Blocks, and stops at the first failure. */
void wd_round_make(wd_round *round, wd_roster *roster, const wd_lease *lease);

/* But not its inquiries. */
void wd_round_free(wd_round *round);

#endif
