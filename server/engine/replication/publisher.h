/* When each subscription is sent a delta. Call these between ticks, or at the very end of one. */
#ifndef ENGINE_PUBLISHER_H
#define ENGINE_PUBLISHER_H

#include "core/engine_state.h"

typedef struct wd_publisher wd_publisher;

wd_publisher *wd_publisher_create(void);
void wd_publisher_free(wd_publisher *publisher);

struct wd_sharing *wd_publisher_sharing(const wd_engine *engine);

/* The deltas that are due, and then the events. Dear players' deltas go a slice at a time, so call
 * it again when `wd_publisher_due_ns` says. */
void wd_publish(wd_engine *engine);

/* The reply to its `subscribe` has just gone out. */
void wd_publish_first(wd_session *session, uint32_t id);

/* When a delta that was held back can go, without waiting for a tick. */
uint64_t wd_publisher_due_ns(const wd_engine *engine);

#endif
