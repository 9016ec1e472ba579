/* The method `profile`: which of a game's lines, and which of its calls of the world, take its
 * time.
 *
 * LuaJIT's own profiler serves one VM in a process, by a process-wide timer. So while a profile
 * runs, lua/profile.lua has the game's code ask every few steps, and round each call of the world,
 * whether a sample is due. A sample gives all the time since the last one to the place that it is
 * taken at. At other times none of that code is in the game's way. */
#ifndef GAME_PROFILE_H
#define GAME_PROFILE_H

#include "game/script.h"

/* Round an outermost call, if `script->profile` is set. `enter` may raise. */
void wd_profile_enter(lua_State *lua, wd_script *script);
void wd_profile_leave(wd_script *script, const char *source);

/* See wd_game_profiler. */
void wd_profile_report(void *context, double start_seconds, wd_buffer *out);

void wd_profile_open(lua_State *lua, wd_script *script);
void wd_profile_free(wd_script *script);

#endif
