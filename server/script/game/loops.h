/* The loops behind `each`: lua/each.lua drives them, and world/walk.h has their rules. */
#ifndef GAME_LOOPS_H
#define GAME_LOOPS_H

#include "game/script.h"

/* Opens a loop, which begins with its cursor. The components in `reads` cannot be written. */
wd_loop *wd_loop_begin(wd_script *script, const wd_filter *filter, wd_terms reads);

/* Ends loops until `keep` are left. */
void wd_loops_end(wd_script *script, size_t keep);

/* The entity that the loop at this depth is at; zero if there is none. */
wd_entity wd_loop_entity(const wd_script *script, size_t depth);

/* Has a loop that is in a batch go on entity by entity. */
void wd_loop_list(wd_loop *loop);

/* Call this before anything that changes or searches the world. Lua gives up its pointers into the
 * world: each ref will look its value up again, and no loop holds a batch. */
static inline void wd_script_let_go(wd_script *script) {
    if (WD_UNLIKELY(script->batched_loop)) {
        wd_loop_list(script->batched_loop);
    }
    wd_vm_touch(script->vm);
}

void wd_loops_open(lua_State *lua, wd_script *script);
void wd_loops_free(wd_script *script);

#endif
