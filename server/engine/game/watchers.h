/* Watchers: systems that are told, once each, of the entities that began to match their query,
 * were written, or stopped matching.
 *
 * A watcher has `members`, the entities that it was last told match, and `owed`, those that have
 * changed since. At the end of each tick `owed` is saved as its backlog. Nothing else need be: any
 * entity that is not owed is a member exactly if it matches. */
#ifndef ENGINE_WATCHERS_H
#define ENGINE_WATCHERS_H

#include "game/declarations.h"
#include "state/failures.h"

/* Starts those of a game that is being installed, each from the backlog under its name. */
bool wd_watchers_open(wd_runtime *runtime, wd_error *error);

/* Adds what has changed since each last looked to its backlog. */
void wd_watchers_save(wd_runtime *runtime);

void wd_watcher_run(wd_runtime *runtime, wd_system *watcher);
bool wd_watcher_retry(wd_runtime *runtime, const wd_failure *failure);

#endif
