/* A game's systems and watchers: their order, loading them, and running them in a tick. */
#ifndef ENGINE_SYSTEMS_H
#define ENGINE_SYSTEMS_H

#include "game/declarations.h"

/* Puts the game's systems in tick order, and compiles their queries. */
bool wd_systems_install(wd_runtime *runtime, wd_error *error);

/* If one fails to load, those before it are destroyed again. */
bool wd_systems_load(wd_runtime *runtime, wd_error *error);
void wd_systems_destroy(wd_runtime *runtime);

void wd_systems_run(wd_runtime *runtime);

/* Whether any that is switched on does something in a tick. */
bool wd_systems_would_run(const wd_runtime *runtime);
#endif
