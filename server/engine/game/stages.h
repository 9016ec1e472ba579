/* Stages: which systems run together, and running the parallel ones. */
#ifndef ENGINE_STAGES_H
#define ENGINE_STAGES_H

#include "game/declarations.h"

static inline bool wd_system_has_work(const wd_system *system) {
    return system->def.run || system->def.watch || system->def.parallel.each;
}

/* Given the systems in tick order, gives each its stage and lists the game's `turns`. Checks what
 * the parallel ones declare. */
bool wd_stages_plan(wd_runtime *runtime, wd_error *error);

/* Runs those that are due among the parallel systems of one stage. */
void wd_stage_run(wd_runtime *runtime, wd_system *const *systems, size_t count);

#endif
