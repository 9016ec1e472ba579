/* What cluster.c, which follows the leases, shares with relay.c, which sees errands to the node
 * that they are for, and methods.c, which carries them out there. */
#ifndef CLUSTER_STATE_H
#define CLUSTER_STATE_H

#include "base/map.h"
#include "cluster/clerk.h"
#include "cluster/cluster.h"
#include "cluster/placement.h"
#include "hosting/directory_state.h"

typedef struct wd_passage wd_passage;

/* Called after each round whose verdict is WD_HERE or WD_THERE. True once it has ended the trip or
 * passed it on; false to be asked again after the next survey. */
typedef bool wd_arrival(wd_cluster *cluster, wd_passage *passage, const wd_round *round);

typedef enum wd_passage_stage { WD_INQUIRING, WD_PARKED, WD_AWAY } wd_passage_stage;

/* A trip, for as long as it depends on the database. */
struct wd_passage {
    wd_inquiry inquiry; /* first, so that it leads back here. The clerk's while inquiring */
    wd_trip *trip;      /* NULL once it has been given up */
    wd_arrival *arrive;
    wd_wish wish;
    uint64_t lease; /* of a world that it waits to see go */

    uint64_t number, ends_ns;
    wd_passage_stage stage;
    LIST_ENTRY(wd_passage) in_cluster;
};

struct wd_cluster {
    wd_directory *directory;
    const wd_lease *lease;
    wd_clerk *clerk;
    bool has_surveyed, is_draining, is_failing;

    size_t node_count;        /* as of the last survey */
    wd_store_names addresses; /* of all that there have been, oldest first */
    wd_buffer packed_addresses;
    wd_map departing; /* the leases whose release is not yet confirmed */

    LIST_HEAD(, wd_passage) passages;
    wd_map passages_by_number;
    uint64_t last_number;
    size_t visit_count; /* other nodes' errands, in progress here */

    uint64_t worlds_taken, worlds_given, redirects;
};

/* cluster.c. `to_node` is zero for the least loaded. */
void wd_cluster_hand_over(wd_cluster *cluster, wd_listing *listing, uint64_t to_node);
void wd_cluster_release(wd_cluster *cluster, wd_departure departure);
void wd_cluster_set_draining(wd_cluster *cluster, bool is_draining);

/* Whether it is stored and open, and another node could take it. */
bool wd_cluster_can_hand_over(const wd_nodes *nodes, const wd_listing *listing);

/* relay.c. Fill in the passage's first group, of which it takes over all. With `may_travel`, the
 * errand goes to another node that is found. */
void wd_relay_begin(wd_cluster *cluster, wd_passage def, bool may_travel);

/* Fails the trips of one world, which cannot end before they do, or with NULL all trips. */
void wd_relay_recall(wd_cluster *cluster, const wd_hosted *from, const wd_error *why);

/* In this order, with the holdings seen to between the first two. */
void wd_relay_take_claims(wd_cluster *cluster, wd_round *round);
void wd_relay_take_the_rest(wd_cluster *cluster, wd_round *round);
void wd_relay_free(wd_cluster *cluster);

/* parcel.c: errands and their answers as post. `game` is the one that a new world gets. */
void wd_parcel_write_errand(wd_buffer *out, uint64_t number, const wd_host_request *errand,
                            const char *game);

/* Serves an errand. For an answer, returns the number that it is for and fills in `answer`. */
uint64_t wd_parcel_open(wd_cluster *cluster, wd_parcel *parcel, wd_trip *answer);

/* methods.c: answers the trip once that lease is released. */
void wd_cluster_answer_after(wd_cluster *cluster, uint64_t lease, wd_trip *trip);

/* Whether one of its connections waits for the answer to `drain`. */
bool wd_cluster_awaits_drain(const wd_cluster *cluster, const wd_listing *listing);

#endif
