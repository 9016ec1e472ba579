/* Running a method that needs no connection, for a client or for the game itself. */
#ifndef ENGINE_GAME_INVOKE_H
#define ENGINE_GAME_INVOKE_H

#include "game/runtime.h"

/* The methods that need the game. */
/* clang-format off */
#define WD_RUNTIME_METHODS(X) \
    X(define_type) X(enable_system) X(interact) X(profile) X(register) X(schema) \
    X(systems) X(unregister) X(visit)
/* clang-format on */

#define WD_DECLARE_HANDLER(name) bool wd_method_##name(wd_runtime *runtime, wd_call *call);
WD_RUNTIME_METHODS(WD_DECLARE_HANDLER)
#undef WD_DECLARE_HANDLER

/* Runs a prepared call of one of those or of WD_WORLD_METHODS. The caller undoes a failure. */
bool wd_runtime_dispatch(wd_runtime *runtime, wd_call *call);

#endif
