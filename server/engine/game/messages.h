/* Delivering messages and timers to their handlers, and to the machines that wait for them. */
#ifndef ENGINE_MESSAGES_H
#define ENGINE_MESSAGES_H

#include "game/runtime.h"
#include "state/failures.h"
#include "state/messages.h"

void wd_messages_deliver(wd_runtime *runtime);

/* Runs its handlers, and notes it as a failure unless all succeed. */
bool wd_message_handle(wd_runtime *runtime, const wd_failure *message);

/* Drops those for any of these entities that are dead, or for every dead one. */
void wd_messages_sweep(wd_runtime *runtime, const wd_entity *entities, size_t count);
void wd_messages_sweep_all(wd_runtime *runtime);

#endif
