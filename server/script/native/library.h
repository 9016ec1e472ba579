/* A private copy of a shared object.
 *
 * dlopen hands back what it has already loaded from a path, and maps the file itself, so that a
 * compiler which writes over it would pull the code from under a running game. A copy in memory has
 * neither fault. */
#ifndef NATIVE_LIBRARY_H
#define NATIVE_LIBRARY_H

#include "base/buffer.h"
#include "worldd/error.h"

typedef struct wd_library {
    void *handle; /* for dlsym */
    int copy;     /* kept open, so that its path names no other library meanwhile */
} wd_library;

bool wd_library_open(wd_library *library, wd_bytes content, wd_error *error);
void wd_library_close(wd_library *library);

#endif
