/* The visitors that every world has: describe, stats and reset. */
#ifndef ENGINE_VISITORS_H
#define ENGINE_VISITORS_H

#include "engine/game.h"
#include "methods/call.h"

/* Its context is the wd_call. False if there is none of that name. */
bool wd_builtin_visitor(wd_bytes name, wd_call *call, wd_game_visitor *visitor);

struct wd_hint;
void wd_builtin_visitors_hint(struct wd_hint *hint);

#endif
