/* What the files of native/ share. */
#ifndef NATIVE_MODULE_STATE_H
#define NATIVE_MODULE_STATE_H

#include "base/arena.h"
#include "engine/game.h"
#include "engine/runtime.h"
#include "native/library.h"
#include "native/modules.h"
#include "world/edit.h"
#include "worldd/module.h"

struct wd_module {
    wd_modules *siblings;
    wd_runtime *runtime;
    wd_game *game; /* only while it declares */
    const char *file;
    wd_library library;
    wd_arena arena; /* what its declarations keep */
};

/* One callback, from `begin` to `end`. */
typedef struct wd_native_call {
    wd_module_call told; /* first, so that a pointer to it is one to the whole */
    wd_module *module;
    wd_buffer *result; /* NULL where there can be none */
    size_t result_start;
    size_t open_iterations;
    wd_buffer caller;
    wd_error error; /* for the callback to fill in */
} wd_native_call;

/* Of `def`, only the context, the period and the callbacks are good after the declaration. */
typedef struct wd_native_system {
    wd_module *module;
    wd_module_system_def def;
} wd_native_system;

/* A wd_game_parallel's `each`, whose context is a wd_native_system. */
bool wd_native_run_chunk(void *context, wd_job *job, const wd_batch *batch, wd_entity *culprit,
                         wd_error *error);

/* Fails once the module's entry point has returned. */
bool wd_module_check_declaring(const wd_module *module, wd_error *error);

void wd_native_begin(wd_native_call *call, wd_module *module, void *context, wd_buffer *result);

/* Turns the callback's outcome into the engine's. */
bool wd_native_end(wd_native_call *call, bool ok, wd_error *error);

#endif
