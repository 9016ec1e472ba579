/* A host for one throwaway world, driven from Lua: it has sessions but no sockets, a clock that the
 * test moves, and a store that takes every commit at once. lua/testing.lua is its other half. */
#ifndef TESTING_RIG_H
#define TESTING_RIG_H

#include "engine/engine.h"
#include "vm/vm.h"

typedef struct wd_rig {
    wd_engine *engine; /* NULL between tests */
    wd_now now;
    WD_VECTOR(wd_session *) sessions;
} wd_rig;

void wd_rig_add_natives(lua_State *lua, wd_rig *rig);

/* Makes a new, paused world. Close it after a failure too. */
bool wd_rig_open(wd_rig *rig, const wd_engine_def *def, wd_error *error);
void wd_rig_close(wd_rig *rig);

#endif
