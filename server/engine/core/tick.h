/* One tick. */
#ifndef ENGINE_TICK_H
#define ENGINE_TICK_H

#include "core/engine_state.h"

/* Unless `stepping`, a tick of a paused world applies requests and no more. */
void wd_tick(wd_engine *engine, bool stepping);

/* The world as it now is becomes a version: clients are told of it, and it is to be saved. */
void wd_tick_make_version(wd_engine *engine);

#endif
