/* The interfaces that types are bound to. */
#ifndef WORLD_VISITOR_H
#define WORLD_VISITOR_H

#include "base/memory.h"

typedef struct wd_binding {
    char *type, *interface;
    const void *methods;
} wd_binding;

typedef WD_VECTOR(wd_binding) wd_bindings;

void wd_bindings_free(wd_bindings *bindings);

#endif
