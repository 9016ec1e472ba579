/* Checking a value of @machine against the game's state machines. */
#ifndef ENGINE_OPS_MACHINES_H
#define ENGINE_OPS_MACHINES_H

#include "ops/ops.h"

typedef struct wd_machine_states {
    const char *name;
    const char *const *names;
    size_t count, start;
} wd_machine_states;

const wd_machine_states *wd_machine_find_states(const wd_ops *ops, wd_bytes name, wd_error *error);
bool wd_machine_state_index(const wd_machine_states *machine, wd_bytes name, size_t *state,
                            wd_error *error);

/* Checks a value that was given, and fills in its state and its vars. */
bool wd_machine_complete(const wd_ops *ops, wd_machine_value *value, wd_error *error);

#endif
