/* Rewriting the operands of `..`, so that a whole number of 15 or 16 digits keeps them all. LuaJIT
 * rounds a number to 14, and has no hook for that. Every line keeps its number. */
#ifndef VM_CONCAT_H
#define VM_CONCAT_H

#include "base/buffer.h"

/* `source` must be valid Lua that has the table `__wd` in scope. */
void wd_concat_rewrite(wd_bytes source, wd_buffer *out);

#endif
