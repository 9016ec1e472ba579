/* One system: its query, its runs, and what happens when one fails.
 *
 * A run that fails is undone. If the entity at fault is known, the system runs again without it,
 * and skips it until it changes. Passing the budget too often switches the system off. */
#ifndef ENGINE_GAME_SYSTEM_H
#define ENGINE_GAME_SYSTEM_H

#include "game/declarations.h"

/* Prepares its query, unless that is done for this schema. */
bool wd_system_compile(wd_runtime *runtime, wd_system *system, wd_error *error);
bool wd_system_is_enabled(const wd_runtime *runtime, const wd_system *system);

/* Calls its `run`, and again after each entity that it fails on. */
void wd_system_run_whole(wd_runtime *runtime, wd_system *system);
void wd_system_release(wd_system *system);

enum { WD_MOST_RERUNS = 8 };

bool wd_system_is_due(const wd_runtime *runtime, const wd_system *system);
bool wd_system_prepare(wd_runtime *runtime, wd_system *system, wd_error *error);

/* Its query, less the entities that it skips. It is good until it is next blamed. */
wd_filter wd_system_filter(const wd_system *system);

/* After a failed run is undone. Returns whether it should be run again, without `culprit`. */
bool wd_system_blame(wd_runtime *runtime, wd_system *system, wd_entity culprit,
                     const wd_error *error);
void wd_system_note_run(wd_system *system, uint64_t duration_ns);

/* Counts and reports a failed call. Returns whether the system is still switched on. */
bool wd_system_note_failure(wd_runtime *runtime, wd_system *system, const wd_error *error);

/* Whether it is off until the next reload, for passing its budget too often. */
bool wd_system_has_overrun(const wd_system *system);

#endif
