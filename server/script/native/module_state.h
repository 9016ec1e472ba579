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
    struct wd_native_call *outer;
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

/* NULL, with an error that names `function`, unless `call` is the one that runs on this thread. */
wd_ops *wd_native_ops(const wd_module_call *call, const char *function, wd_error *error);

/* Arguments. `what` names one in a message. */

static inline size_t wd_native_count_names(const char *const *names) {
    size_t count = 0;
    while (names && names[count]) {
        count++;
    }
    return count;
}

/* UTF-8, within `name_bytes`, and neither NULL nor empty. */
bool wd_native_name(const wd_ops *ops, const char *text, const char *what, wd_bytes *name,
                    wd_error *error);

/* The same, but NULL leaves `name` as it was. */
bool wd_native_optional_name(const wd_ops *ops, const char *text, const char *what, wd_bytes *name,
                             wd_error *error);

/* Fills an empty buffer with its one form. */
bool wd_native_pack(const wd_ops *ops, wd_payload payload, wd_buffer *out, wd_error *error);

/* What a visit or a message brings to a callback. All zero is none. */
typedef struct wd_native_value {
    const wd_type *type;
    void *data;
    wd_arena arena; /* holds the value, and its type if that is a list or an array */
} wd_native_value;

/* For a declaration: whether values of this type, which may be NULL, can be unpacked. */
bool wd_native_check_type(const char *type, const char *what, wd_error *error);

/* Free the value even if this fails. */
bool wd_native_unpack(const wd_module *module, const char *type, wd_bytes packed, const char *what,
                      bool must_be_complete, wd_native_value *value, wd_error *error);
void wd_native_value_free(wd_native_value *value);

/* Checks a search, and appends it as the protocol spells a query. */
bool wd_native_pack_search(wd_ops *ops, const wd_search *search, wd_buffer *out, wd_error *error);

/* Appends the keys all, any and none of a query, with their lists. */
void wd_native_pack_terms(const wd_search *search, wd_buffer *out);

#endif
