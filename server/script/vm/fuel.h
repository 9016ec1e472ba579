/* Rewriting a game's source so that it cannot run for ever.
 *
 * Each loop body, function and label counts down, and looks its count up in the preemption flags: a
 * list that is true from 1 to WD_FUEL_STEPS. Where it is not, the code asks whether the call is
 * still within its budget. Making the whole list false has it ask at its very next step. One flag
 * could not do that: compiled code would read it only once, before its loop. Every line keeps its
 * number. */
#ifndef VM_FUEL_H
#define VM_FUEL_H

#include "base/buffer.h"

enum { WD_FUEL_STEPS = 1000 };

/* The line of the first `->`, or 0. Newer LuaJITs read `x -> f(x)` as a function, and its body has
 * no place for a statement that counts. */
int wd_fuel_find_short_function(wd_bytes source);

/* `source` must be valid Lua, with no short function. The chunk in `out` takes the flags and the
 * table `__wd` of lua/chunks.lua, and returns the source's own function. */
void wd_fuel_inject(wd_bytes source, wd_buffer *out);

#endif
