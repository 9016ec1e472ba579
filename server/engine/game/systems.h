/* A game's systems and watchers: their order, their lives, and what happens when one fails. */
#ifndef ENGINE_SYSTEMS_H
#define ENGINE_SYSTEMS_H

#include "game/declarations.h"

/* Puts the game's systems in tick order, and compiles their queries. */
bool wd_systems_install(wd_engine *engine, wd_error *error);

/* If one fails to load, those before it are destroyed again. */
bool wd_systems_load(wd_engine *engine, wd_error *error);
void wd_systems_destroy(wd_engine *engine);

void wd_systems_run(wd_engine *engine);

/* Whether any that is switched on does something in a tick. */
bool wd_systems_would_run(const wd_engine *engine);
void wd_system_release(wd_system *system);

/* The steps of a run, for stages.c. */
enum { WD_MOST_RERUNS = 8 };

bool wd_system_is_due(const wd_engine *engine, const wd_system *system);
bool wd_system_prepare(wd_engine *engine, wd_system *system, wd_error *error);

/* Its query, less the entities that it skips. It is good until it is next blamed. */
wd_filter wd_system_filter(const wd_system *system);

/* After a failed run is undone. Returns whether it should be run again, without `culprit`. */
bool wd_system_blame(wd_engine *engine, wd_system *system, wd_entity culprit,
                     const wd_error *error);
void wd_system_note_run(wd_system *system, uint64_t duration_ns);

/* Counts and reports a failed call. Returns whether the system is still switched on. */
bool wd_system_note_failure(wd_engine *engine, wd_system *system, const wd_error *error);

/* Whether it is off until the next reload, for passing its budget too often. */
bool wd_system_has_overrun(const wd_system *system);

#endif
