/* What follows from a parent to its children at the end of a tick: offsets, and `on_parent`. */
#ifndef ENGINE_PARENTS_H
#define ENGINE_PARENTS_H

#include "game/declarations.h"
#include "state/failures.h"

void wd_parents_settle(wd_runtime *runtime);

/* The offsets alone. */
void wd_parents_settle_offsets(wd_runtime *runtime);

/* Adds what `on_parent` has not been told to its backlog, for the next tick. */
void wd_parents_save(wd_runtime *runtime);

/* Runs `on_parent` for one child, and notes it as a failure if that fails. */
bool wd_parents_tell(wd_runtime *runtime, const wd_failure *change);

#endif
