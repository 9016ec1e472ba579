/* What a game's code may ask for while it runs. A wd_runtime is the game layer of one engine, and
 * lasts through reloads. */
#ifndef ENGINE_RUNTIME_H
#define ENGINE_RUNTIME_H

#include "engine/ops.h"
#include "protocol/codec.h"
#include "protocol/methods.h"

const wd_moment *wd_runtime_moment(const wd_runtime *runtime);

/* The `dt` of a system that runs every so many ticks; zero counts as one. */
double wd_runtime_period_seconds(const wd_runtime *runtime, uint64_t ticks);

const char *wd_runtime_name(const wd_runtime *runtime);
const wd_limits *wd_runtime_limits(const wd_runtime *runtime);

/* It is the same world for the engine's life. Its schema may change between calls: see `version`
 * there. */
wd_world *wd_runtime_world(wd_runtime *runtime);

/* For values that a script writes. */
const wd_decoder *wd_runtime_script_decoder(const wd_runtime *runtime);

/* The methods of the world object: the rows of the method table that are WD_IN_LUA, then those that
 * only games have, such as `emit`. NULL after the last. */
const wd_method *wd_runtime_script_method(size_t index);

/* Runs one, all or nothing, and packs its result. `args` is a list. */
bool wd_runtime_invoke(wd_runtime *runtime, const wd_method *method, const msgpack_object *args,
                       wd_buffer *result, wd_error *error);

/* The world's typed operations, at one address for the engine's life. */
wd_ops *wd_runtime_ops(wd_runtime *runtime);

/* Fails if the code that is running may change nothing. `what` is the write, as in "world:emit". */
bool wd_runtime_check_writable(const wd_runtime *runtime, const char *what, wd_error *error);

/* In [0, 1), from the generator that is saved and undone with the world. */
double wd_runtime_random(wd_runtime *runtime);

/* Before a callback fails with WD_REJECTED: the packed `data` for the client. */
void wd_runtime_set_rejection(wd_runtime *runtime, wd_bytes data);

/* Before a callback fails with WD_SCRIPT_ERROR: it ran over its CPU or memory budget. */
void wd_runtime_note_overrun(wd_runtime *runtime);

void wd_runtime_log(wd_runtime *runtime, wd_log_level level, wd_bytes text);

/* How many calls have failed with WD_SCRIPT_ERROR, and the last one's message. */
uint64_t wd_runtime_script_errors(const wd_runtime *runtime, const char **last);

#endif
