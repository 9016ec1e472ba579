/* The files of lua/, as the build embeds them. */
#ifndef VM_EMBEDDED_H
#define VM_EMBEDDED_H

#include "base/buffer.h"

typedef struct wd_embedded {
    const char *name; /* less ".lua"; NULL after the last */
    wd_bytes text;
} wd_embedded;

extern const wd_embedded wd_embedded_lua[];

#endif
