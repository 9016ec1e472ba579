/* What follows from a parent to its children at the end of a tick: offsets, and `on_parent`. */
#ifndef ENGINE_PARENTS_H
#define ENGINE_PARENTS_H

#include "game/declarations.h"

void wd_parents_settle(wd_engine *engine);

/* The offsets alone. */
void wd_parents_settle_offsets(wd_engine *engine);

#endif
