/* A subscription: what it asks for, and what its client's copy holds.
 *
 * The baseline is the last delta that was encoded. While a socket is backed up none is, and the
 * next one covers the gap. */
#ifndef ENGINE_SUBSCRIPTION_H
#define ENGINE_SUBSCRIPTION_H

#include "methods/preparing.h"
#include "replication/subscriber.h"

enum { WD_HIGHEST_SUBSCRIPTION = (1 << 30) - 1 };

/* A component that a subscription shows. */
typedef struct wd_shown {
    const wd_registration *component;
    uint32_t steps_at, step_count; /* in a member: its floats as last sent, if they go as moves */
    bool is_all_floats;            /* and they are few */
} wd_shown;

typedef struct wd_subscription_group wd_subscription_group;

typedef struct wd_subscription {
    wd_subscriber *subscriber;
    uint32_t id;
    bool is_packed;
    double margin;
    uint64_t period_ns;
    wd_buffer query;  /* packed, to be compiled again when the schema changes */
    wd_buffer select; /* sized names */
    bool has_select;

    size_t schema_edits; /* when it was compiled, */
    bool public_owners;  /* and this setting then */
    wd_prepared_query *entering,
        *staying;              /* the same, but for the margin; NULL if it no longer compiles */
    WD_VECTOR(wd_shown) shown; /* by component id */
    size_t mask_words, member_words;
    wd_subscription_group *group; /* NULL if it can share its deltas with no other */

    /* By id. Each is its entity, a bit for each shown component that it has, and then any steps. */
    wd_ids members;
    wd_entity horizon; /* the first set has been sent up to this id */
    bool is_started, is_first, is_reset;
    bool is_oversized; /* a delta has been past the limit on output even after a reset */
    bool sees_anew;    /* what its viewer may see has changed since `cursor` */
    wd_cursor cursor;  /* it stays at the first piece of a first set until the last */
    uint64_t version, sight_serial, groups_serial, seq_count, next_ns;
} wd_subscription;

static inline size_t wd_member_count(const wd_subscription *subscription) {
    return subscription->members.count / subscription->member_words;
}

static inline uint64_t *wd_member_at(const wd_subscription *subscription, size_t index) {
    return subscription->members.items + index * subscription->member_words;
}

static inline bool wd_subscription_is_complete(const wd_subscription *subscription) {
    return subscription->horizon == UINT64_MAX;
}

/* The two methods. A new subscription sends nothing until wd_publish_first. */
bool wd_subscribe(wd_subscriber *subscriber, wd_call *call, uint32_t *id);
bool wd_unsubscribe(wd_subscriber *subscriber, wd_call *call);

wd_subscription *wd_subscription_find(const wd_subscriber *subscriber, uint64_t id);

/* Empties the copy, so that a new first set begins under the schema as it now is. */
void wd_subscription_reset(wd_subscription *subscription);

size_t wd_subscriptions_bytes(const wd_subscriber *subscriber);
void wd_subscriptions_free(wd_subscriber *subscriber);

#endif
