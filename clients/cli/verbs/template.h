/* The files of a new game, as the build embeds them from template/ and the Lua definitions. */
#ifndef CLI_TEMPLATE_H
#define CLI_TEMPLATE_H

#include "base/buffer.h"

typedef struct wd_embedded {
    const char *name; /* its path in the game's folder; NULL after the last */
    wd_bytes text;
} wd_embedded;

extern const wd_embedded wd_template_files[];

#endif
