/* What each state machine waits for: a system record, under its entity. */
#ifndef ENGINE_WAITS_H
#define ENGINE_WAITS_H

#include "state/state.h"

typedef enum wd_machine_status {
    WD_MACHINE_NEW,
    WD_MACHINE_WAITING,   /* on a wait that a state returned */
    WD_MACHINE_SUSPENDED, /* in a coroutine */
    WD_MACHINE_PARKED,    /* it failed */
    WD_MACHINE_RESTARTING /* it was parked, or has lost its coroutine and has no record */
} wd_machine_status;

/* An entry's value. It points into the entry, or into whatever is to be saved. */
typedef struct wd_machine_wait {
    wd_machine_status status;
    wd_entity on;
    wd_bytes message;
    wd_bytes next;     /* the state to enter when it ends, if not the present one */
    wd_bytes payload;  /* the self.message that a state began with, for when it starts over */
    wd_bytes record;   /* of a state that has called self:wait; format 1 has none */
    wd_bytes woken_by; /* with a record: the self.message of a step that is to be tried again */
} wd_machine_wait;

wd_entity wd_machine_entity_of(const wd_entry *entry);
wd_machine_wait wd_machine_wait_of(const wd_entry *entry);
void wd_machine_put_wait(wd_state *state, wd_entity entity, const wd_machine_wait *wait,
                         wd_due_queue queue, double due);

/* Has it run from the next full tick, in place of whatever it was doing. */
void wd_machines_start(wd_state *state, wd_entity entity);

#endif
