/* Installing the prefabs that a game declares. */
#ifndef ENGINE_PREFABS_H
#define ENGINE_PREFABS_H

#include "game/declarations.h"

/* Links them to their children, and checks their values and depth. */
bool wd_prefabs_install(wd_runtime *runtime, wd_error *error);

#endif
