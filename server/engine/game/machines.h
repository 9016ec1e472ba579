/* State machines. The component @machine says which state an entity is in; an entry in the ledger
 * says what it waits for. A sleeping machine is only an entry in a queue, and costs nothing.
 *
 * A state that waits in its middle is a coroutine, which cannot be saved. So the entry also keeps
 * the game's record of what the state has read and done, from which the game makes the coroutine
 * again after a reload or a restart. */
#ifndef ENGINE_MACHINES_H
#define ENGINE_MACHINES_H

#include "game/declarations.h"
#include "game/failures.h"

typedef struct wd_machine_value {
    wd_blob *name, *state, *vars;
} wd_machine_value;

typedef enum wd_machine_status {
    WD_MACHINE_NEW,
    WD_MACHINE_WAITING,   /* on a wait that a state returned */
    WD_MACHINE_SUSPENDED, /* in a coroutine */
    WD_MACHINE_PARKED,    /* it failed */
    WD_MACHINE_RESTARTING /* it was parked, or has lost its coroutine and has no record */
} wd_machine_status;

/* An entry's value. It points into that, or into whatever is to be saved. */
typedef struct wd_machine_wait {
    wd_machine_status status;
    wd_entity on;
    wd_bytes message;
    wd_bytes next;     /* the state to enter when it ends, if not the present one */
    wd_bytes payload;  /* the self.message that a state began with, for when it starts over */
    wd_bytes record;   /* of a state that has called self:wait; format 1 has none */
    wd_bytes woken_by; /* with a record: the self.message of a step that is to be tried again */
} wd_machine_wait;

/* machine_state.c */
const wd_type *wd_machines_make_type(wd_arena *arena);
wd_entity wd_machine_entity_of(const wd_entry *entry);
wd_machine_wait wd_machine_wait_of(const wd_entry *entry);
void wd_machine_put_wait(wd_engine *engine, wd_entity entity, const wd_machine_wait *wait,
                         wd_due_queue queue, double due);
const wd_machine *wd_machine_find(const wd_engine *engine, wd_bytes name, wd_error *error);
bool wd_machine_find_state(const wd_machine *machine, wd_bytes name, size_t *state,
                           wd_error *error);

/* Checks a value of @machine that was given, and fills in its state. */
bool wd_machines_complete(wd_engine *engine, wd_machine_value *value, wd_error *error);

/* Has it run from the next full tick, in place of whatever it was doing. */
void wd_machines_start(wd_engine *engine, wd_entity entity);

/* Fails if the game lacks a state that a machine is in. */
bool wd_machines_check(wd_engine *engine, wd_error *error);

/* For a newly loaded game, which has no coroutines: restarts the parked, and those that are
 * suspended with no record. */
void wd_machines_reopen(wd_engine *engine);

/* For a state that could not be replayed: has it start over, if it is still parked. */
bool wd_machine_retry(wd_engine *engine, const wd_failure *failure);

/* Forgets the waits of any of these entities that have no machine now, or of all such. */
void wd_machines_sweep(wd_engine *engine, const wd_entity *entities, size_t count);
void wd_machines_sweep_all(wd_engine *engine);
void wd_machine_drop_coroutine(wd_engine *engine, wd_entity entity);

/* machine_run.c */
void wd_machines_run_due(wd_engine *engine);

/* Returns whether any was waiting for it. */
bool wd_machines_wake(wd_engine *engine, wd_entity on, wd_bytes message, wd_bytes payload);

#endif
