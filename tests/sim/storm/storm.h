/* Three worlds and their clients in one process, under a clock, a disk and a network that misbehave
 * as the seed says. */
#ifndef SIM_STORM_H
#define SIM_STORM_H

#include "base/map.h"
#include "engine/engine.h"
#include "engine/host_request.h"
#include "support/copy.h"
#include "support/disk.h"
#include "support/random.h"
#include "support/trail.h"

#define MS UINT64_C(1000000)
#define SECONDS (1000 * MS)

enum { WORLD_COUNT = 3, CLIENT_COUNT = 6, TICK_RATE_HZ = 20, HARD_BYTES = 16384 };

/* What a subscription is to. */
typedef enum view { EVERYTHING, THE_RICH, VIEW_COUNT } view;

/* A world at the end of one tick. */
typedef struct record {
    bool is_known; /* not if another tick followed within one call of the engine */
    uint64_t digests[VIEW_COUNT], runs, posted[WORLD_COUNT], taken[WORLD_COUNT], bounces_out;
} record;

typedef enum purpose { JOIN, SUBSCRIBE, STAMP, PEEK, TRADE, MINT, REMIT, SPOIL, CONTROL } purpose;

typedef struct awaited {
    uint64_t id;
    purpose purpose;
    uint64_t number; /* of a stamp, trade or birth, or a subscription's view */
} awaited;

typedef struct trade {
    uint64_t result; /* the count that its first success gave */
    bool is_settled, is_awaited;
} trade;

/* All that ends with a connection. */
typedef struct connection {
    wd_session *session;
    wd_buffer to_send, unsent, received; /* the client's, the host's, the client's */
    uint64_t stalled_until_ns;
    bool has_joined, was_warned;
    WD_VECTOR(awaited) awaited;
    size_t answered;
    uint64_t stamps, last_stamp, last_run;
    uint64_t doubtful_stamp; /* the last that got storage_error, and so may have run */
    uint64_t subscription;
    view view;
    copy copy;
} connection;

typedef struct client {
    struct world *world;
    size_t number;
    connection link;
    uint64_t connections, reconnect_ns;
    WD_VECTOR(trade) trades;
} client;

typedef struct world {
    struct storm *storm;
    const char *name;
    wd_engine *engine; /* NULL while it is down */
    uint64_t due_ns;   /* to advance it, or to open it */
    bool is_degraded, is_stopping, has_committed;
    disk disk;
    const wd_commit *commit;
    uint64_t commit_ns;
    client clients[CLIENT_COUNT];

    WD_VECTOR(record) records; /* by tick */
    wd_map births;             /* of every id that it has had */
    uint64_t replied_tick, epoch, epoch_before, runs_before;
} world;

/* Mail on its way there, at the other world, or whose outcome is on its way back. */
typedef struct parcel {
    world *from, *to;
    const wd_host_request *request; /* NULL once the sender no longer waits for it */
    wd_buffer bytes;
    enum { OUTWARD, ACCEPTED, HOMEWARD } stage;
    uint64_t due_ns;
    wd_code outcome;
} parcel;

/* clang-format off */
#define STORM_EVENTS(X) \
    X(ticks) X(replies) X(deltas) X(merged_deltas) X(clock_stalls) X(clock_jumps) \
    X(slow_commits) X(failed_commits) X(failed_commits_that_landed) X(crashes) X(stops) \
    X(reopenings_that_lost_ticks) X(storage_errors) X(overloads) X(stalled_connections) X(cuts) \
    X(cuts_in_a_message) X(slow_readers_closed) X(inputs_held_back) X(trades) \
    X(retries_answered) X(undone_writes) X(letters) X(parcels_lost) X(receipts_lost)
/* clang-format on */

typedef struct tally {
#define STORM_COUNTER(name) uint64_t name;
    STORM_EVENTS(STORM_COUNTER)
} tally;

typedef struct storm {
    uint64_t random, now_ns, last_id;
    double clock_error_seconds;
    bool has_faults, has_traffic;
    world worlds[WORLD_COUNT];
    WD_VECTOR(parcel *) parcels;
    tally *tally;
} storm;

static inline uint32_t below(storm *self, uint64_t bound) {
    return random_below(&self->random, bound);
}

static inline bool one_in(storm *self, uint64_t odds) {
    return random_one_in(&self->random, odds);
}

/* Never once the storm is over. */
static inline bool strikes(storm *self, uint64_t odds) {
    return self->has_faults && one_in(self, odds);
}

/* host.c */
void host_round(world *self);
void host_free(world *self);

/* post.c */
void post_collect(world *self);
void post_carry(storm *self);
void post_forget(world *closed);

/* network.c */
void network_round(client *self);
void network_take_output(client *self);
void network_close(client *self, bool delivers_the_rest);

/* traffic.c */
void traffic_join(client *self);
void traffic_send(client *self);
void traffic_stamp(client *self);
void traffic_control(client *self, const char *method);
void traffic_receive(client *self, value message);
bool traffic_is_settled(const client *self);
void traffic_check_trades(const client *self);

/* audit.c */
value audit_rows(const world *self);
value query_of(view of);
void audit_tick(world *self);
void audit_opening(world *self);
void audit_birth(world *self, uint64_t entity, double birth);
void audit_delta(client *self);
uint64_t digest_of_copy(const copy *of);

#endif
