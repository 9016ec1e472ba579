/* Reading a method's `values`. */
#ifndef ENGINE_METHODS_VALUES_H
#define ENGINE_METHODS_VALUES_H

#include "methods/call.h"

/* Reads a map of values or a list of components, over those that it has. Release it either way. */
bool wd_values_read(wd_call *call, const msgpack_object *object, wd_values *values);

/* Reads the arguments of `create`, but for `count`. The values are the prefab's, with those that
 * were given over them. */
bool wd_creation_read(wd_call *call, wd_creation *creation, wd_values *values);

/* wd_values_read for what a game has declared. */
bool wd_values_unpack(wd_state *state, wd_bytes packed, wd_values *values, wd_error *error);

#endif
