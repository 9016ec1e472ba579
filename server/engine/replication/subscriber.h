/* One connection, as replication knows it: its subscriptions, and the output that deltas go into.
 *
 * Its owner appends replies and events to the same output, which keeps them all in order. */
#ifndef ENGINE_REPLICATION_SUBSCRIBER_H
#define ENGINE_REPLICATION_SUBSCRIBER_H

#include "game/players.h"

typedef struct wd_publisher wd_publisher;

/* Bytes of an output that are yet to be copied there: see sharing.h. */
typedef struct wd_output_gap {
    size_t at, body_at, size;
} wd_output_gap;

typedef struct wd_subscriber {
    wd_publisher *publisher;
    size_t index;    /* among the publisher's subscribers */
    size_t ready_at; /* in its `ready`, plus one; zero if it is not there */

    /* Its owner keeps these up to date, from its first subscription on. */
    wd_player *player;               /* whose sight bounds what it sees; NULL for other roles */
    uint64_t soft_bytes, hard_bytes; /* the limits on its output */
    size_t unsent_bytes;             /* that the host has taken and not yet written */
    uint64_t seq, seq_count;         /* the last `seq` of a call, and how many it has given */
    bool is_closed;

    wd_buffer output;
    wd_output_gap gap;
    size_t oversized_bytes; /* of a delta on its way that is past the limit on output */

    WD_VECTOR(struct wd_subscription *) subscriptions;
    uint32_t last_subscription;
    size_t first_offered; /* the subscription whose delta goes first */
    bool is_behind;       /* a delta waits for its socket */
    bool is_queued;       /* its deltas of this tick wait for other players' */
    uint64_t turn_ns;     /* what its deltas cost the last time */
    wd_map deaths_seen;   /* since the tick began: see deaths.h */
} wd_subscriber;

typedef WD_VECTOR(wd_subscriber *) wd_subscribers;

/* It must not move between these. */
void wd_subscriber_init(wd_subscriber *subscriber, wd_publisher *publisher);
void wd_subscriber_free(wd_subscriber *subscriber);

/* Ends its subscriptions, and drops its output. */
void wd_subscriber_close(wd_subscriber *subscriber);

static inline wd_viewer *wd_subscriber_viewer(const wd_subscriber *subscriber) {
    return subscriber->player ? &subscriber->player->viewer : NULL;
}

/* Lists it, once, as one that the host should look at. */
void wd_subscriber_mark_ready(wd_subscriber *subscriber);
wd_subscriber *wd_publisher_take_ready(wd_publisher *publisher);

/* The output with any gap filled. Taking it empties it: see engine/subscriber.h. */
wd_buffer *wd_subscriber_output(wd_subscriber *subscriber);
wd_bytes wd_subscriber_take_output(wd_subscriber *subscriber);

#endif
