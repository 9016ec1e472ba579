/* A file that the build has put into the program: see cmake/Embed.cmake. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include "base/buffer.h"

typedef struct wd_embedded {
    const char *name; /* NULL after the last */
    wd_bytes text;
} wd_embedded;

#endif
