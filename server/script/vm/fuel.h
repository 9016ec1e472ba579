/* Rewriting a game's source so that it cannot run for ever.
 *
 * Each loop body, function and goto counts down, and at zero asks whether the call is still within
 * its budget. Every line keeps its number. */
#ifndef VM_FUEL_H
#define VM_FUEL_H

#include "base/buffer.h"

/* `source` must be valid Lua. The chunk in `out` takes two functions, `refuel` (which returns the
 * next count) and `pass` (which returns its arguments), and returns the source's own function. */
void wd_fuel_inject(wd_bytes source, wd_buffer *out);

#endif
