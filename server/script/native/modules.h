/* The native modules of one loaded game. */
#ifndef NATIVE_MODULES_H
#define NATIVE_MODULES_H

#include "engine/host.h"

/* All zero is none. */
typedef struct wd_modules {
    WD_VECTOR(struct wd_module *) loaded;
    WD_VECTOR(const void *) bound; /* the `methods` that are C's, and not Lua's */
} wd_modules;

/* Loads the file at `path`, which messages call `file`, and lets it declare its parts of `game`. */
bool wd_modules_load(wd_modules *modules, wd_bytes content, const char *file, wd_runtime *runtime,
                     wd_game *game, wd_error *error);

/* With their game, and before its world. */
void wd_modules_free(wd_modules *modules);

#endif
