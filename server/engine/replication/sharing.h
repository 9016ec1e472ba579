/* Equal subscriptions share the work of a delta.
 *
 * Subscriptions with the same query and options form a group. Two of them that were last brought up
 * to date together have equal copies, and are owed the same delta. The first to be offered one
 * leads, and the others take its bytes.
 *
 * That holds only where the answer cannot depend on who asks. So a player never shares if they have
 * a sight, or if their query or `select` names a component that not every player may read. The
 * exceptions are `@owner` and `@group` in `select`, which this file calls labels. */
#ifndef ENGINE_SHARING_H
#define ENGINE_SHARING_H

#include "replication/delta.h"

/* All zero is an empty one. */
typedef struct wd_sharing {
    wd_string_map groups;
    wd_buffer bodies; /* of this round's leaders */
    size_t gaps;      /* in subscribers' output, for those bodies */
    wd_buffer assembled;
    wd_ids labelled; /* scratch */
} wd_sharing;

/* A subscription joins once it is compiled, and leaves before its members are dropped. */
void wd_sharing_join(wd_sharing *sharing, wd_subscription *subscription);
void wd_sharing_leave(wd_sharing *sharing, wd_subscription *subscription);

/* Both are for a copy that was complete, and whose viewer sees by the same rules as last time.
 * Following brings the members up to `now`, and gives a body that lasts until the next leads. */
bool wd_sharing_follow(wd_sharing *sharing, wd_subscription *subscription, wd_cursor now,
                       wd_delta_body *body);
void wd_sharing_lead(wd_sharing *sharing, wd_delta *delta, wd_cursor now, wd_delta_body body);

/* Copying a shared body into each of many outputs, none of them in the processor's cache, costs
 * more than all else. So it leaves a gap there, to be filled in as the host takes that output. */
void wd_sharing_append(wd_sharing *sharing, wd_subscriber *subscriber, wd_delta_body body);

/* For a subscriber with a gap. One fills it where it is, and the other gives a copy of the whole
 * output that lasts until the next. */
void wd_sharing_fill_gap(wd_sharing *sharing, wd_subscriber *subscriber);
wd_bytes wd_sharing_assemble(wd_sharing *sharing, wd_subscriber *subscriber);

/* Fills the gaps that are left, and forgets the last round's bodies. */
void wd_sharing_begin_round(wd_sharing *sharing, const wd_subscribers *subscribers);

/* After every subscription has left. */
void wd_sharing_free(wd_sharing *sharing);

#endif
