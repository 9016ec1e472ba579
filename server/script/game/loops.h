/* The iterations behind `each`: lua/each.lua walks the rows of one batch at a time. */
#ifndef GAME_LOOPS_H
#define GAME_LOOPS_H

#include "game/script.h"

/* Opens a loop and pushes its cursor. The components in `reads` cannot be written. */
void wd_loop_begin(lua_State *lua, wd_script *script, const wd_filter *filter, wd_terms reads);

/* Ends loops until `keep` are left. Ending the outermost applies the changes that were queued; if
 * that fails, `culprit` gets the entity that queued the one at fault. */
bool wd_loops_end(wd_script *script, size_t keep, wd_entity *culprit, wd_error *error);

/* The entity that the loop at this depth is at; zero if there is none. */
wd_entity wd_loop_entity(const wd_script *script, size_t depth);

/* Call this before anything that may queue a change. */
void wd_loops_blame(wd_script *script);

void wd_loops_open(lua_State *lua, wd_script *script);
void wd_loops_free(wd_script *script);

#endif
