/* State machines. The component @machine says which state an entity is in; a system record
 * says what it waits for. A sleeping machine is only an entry in a queue, and costs nothing.
 *
 * A state that waits in its middle is a coroutine, which cannot be saved. So the entry also keeps
 * the game's record of what the state has read and done, from which the game makes the coroutine
 * again after a reload or a restart. */
#ifndef ENGINE_MACHINES_H
#define ENGINE_MACHINES_H

#include "game/declarations.h"
#include "state/failures.h"
#include "state/waits.h"

/* Fails if the game lacks a state that a machine is in. */
bool wd_machines_check(wd_runtime *runtime, wd_error *error);

/* For a newly loaded game, which has no coroutines: restarts the parked, and those that are
 * suspended with no record. */
void wd_machines_reopen(wd_runtime *runtime);

/* For a state that could not be replayed: has it start over, if it is still parked. */
bool wd_machine_retry(wd_runtime *runtime, const wd_failure *failure);

/* Forgets the waits of any of these entities that have no machine now, or of all such. */
void wd_machines_sweep(wd_runtime *runtime, const wd_entity *entities, size_t count);
void wd_machines_sweep_all(wd_runtime *runtime);

/* The catalog has each machine's first member. */
static inline const wd_machine *wd_machine_find(const wd_runtime *runtime, wd_bytes name,
                                                wd_error *error) {
    return (const wd_machine *)wd_machine_find_states(runtime->ops, name, error);
}

void wd_machines_run_due(wd_runtime *runtime);

/* Returns whether any was waiting for it. */
bool wd_machines_wake(wd_runtime *runtime, wd_entity on, wd_bytes message, wd_bytes payload);

#endif
