/* The replication layer: what each subscriber's copy of the world lacks, and when it is sent.
 *
 * A delta takes four steps: who the members are (membership.c), what changed in them (edits.c), the
 * encoding (plain.c, packed.c), and appending it to the subscriber's output. Equal subscriptions
 * share that work (sharing.h). A round publishes one version, in one call of `wd_publish` or in
 * many. Call these between ticks, or at the very end of one. */
#ifndef ENGINE_REPLICATION_PUBLISHER_H
#define ENGINE_REPLICATION_PUBLISHER_H

#include "replication/sharing.h"

struct wd_publisher {
    wd_state *state;
    wd_runtime *runtime; /* for players' accounts */
    wd_subscribers subscribers;
    wd_subscribers ready; /* from `ready_taken` on; NULL where one was freed */
    size_t ready_taken;

    wd_delta delta;
    wd_sharing sharing;
    uint64_t due_ns;
    uint64_t version; /* the last published: a snapshot or a receipt makes one that is not */
    wd_cursor now;    /* of that version */
    wd_subscribers queue;
    uint64_t stopwatch_ns; /* as the last player's delta ended; zero after other work */
    uint64_t death_checks; /* since the tick began */
};

void wd_publisher_init(wd_publisher *publisher, wd_runtime *runtime);

/* After its subscribers. */
void wd_publisher_free(wd_publisher *publisher);

/* Sends the deltas that are due. Costly ones go a slice at a time, so call it again when
 * `wd_publisher_due_ns` says. */
void wd_publish(wd_publisher *publisher);

/* Starts a subscription, once the reply to its `subscribe` is in the output. */
void wd_publish_first(wd_subscriber *subscriber, uint32_t id);

/* Call it when the subscriber's socket may have room again. */
void wd_subscriptions_note_room(wd_subscriber *subscriber);

/* When a delta that was held back can go, without waiting for a tick. */
uint64_t wd_publisher_due_ns(const wd_publisher *publisher);

#endif
