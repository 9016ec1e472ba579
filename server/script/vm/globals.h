/* Rewriting a game's source so that a misspelt name is an error, and not nil.
 *
 * Where the value of a global is used, `SPED` becomes `(SPED or __wd.unset("SPED", SPED))`, which
 * costs compiled code nothing. Where it is only tested, as in `if love then`, it is left alone.
 * So is one that is called or indexed, since Lua's own error then names it. Every line keeps its
 * number. lua/chunks.lua has the other half. */
#ifndef VM_GLOBALS_H
#define VM_GLOBALS_H

#include "base/buffer.h"

/* `source` must be valid Lua. `notes` gets a line "KIND NAME LINE" for each global that it has as
 * `used`, `tested` or `assigned`, and each `local` that it declares. */
void wd_globals_guard(wd_bytes source, wd_buffer *out, wd_buffer *notes);

#endif
