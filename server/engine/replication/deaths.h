/* Which deaths each player saw. That must be judged as an entity dies: by the end of the tick,
 * nothing is left to hold against a sight. */
#ifndef ENGINE_DEATHS_H
#define ENGINE_DEATHS_H

#include "replication/subscriber.h"

/* A wd_dying_fn, whose context is the publisher. */
void wd_deaths_note(void *context, const wd_entity *entities, size_t count);

/* Of an entity that has died since the last tick began. */
bool wd_death_was_seen(const wd_subscriber *subscriber, wd_entity entity);

void wd_deaths_forget(wd_publisher *publisher);

#endif
