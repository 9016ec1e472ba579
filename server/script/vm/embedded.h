/* The files of lua/, as the build embeds them. */
#ifndef VM_EMBEDDED_H
#define VM_EMBEDDED_H

#include "base/embedded.h"

/* Each is named without its ".lua". */
extern const wd_embedded wd_embedded_lua[];

#endif
