/* Rewriting a game's calls to the world so that their table literals are never built.
 *
 * LuaJIT allocates every table that is inside another, and can tell nothing of a table's keys but
 * by walking them. The source says it all at once. So this call site,
 *
 *     world:set(target, { Health = { value = left - 1 } })
 *
 * becomes `__wd[1](world, target, left - 1)`, with the line `world set 2 p1,{Health={value=p2}}`:
 * its receiver and method, how many expressions it passes, and the shape that they go into.
 * lua/sites.lua makes the function, which does just what was written if `world` turns out to be
 * something else. Every line of the source keeps its number.
 */
#ifndef VM_SITES_H
#define VM_SITES_H

#include "base/buffer.h"

/* `source` must be valid Lua. `shapes` gets a line for each site. */
void wd_sites_rewrite(wd_bytes source, wd_buffer *out, wd_buffer *shapes);

#endif
