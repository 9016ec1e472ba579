/* Packing an entity's components as a viewer has them. */
#ifndef ENGINE_ROWS_H
#define ENGINE_ROWS_H

#include "methods/call.h"

/* `{name: value}` for those of `select` that it has. */
void wd_pack_components(wd_call *call, wd_entity entity, const wd_terms *select);

/* The option or argument `select`, sorted and without repeats. */
bool wd_call_select(wd_call *call, const msgpack_object *object, wd_terms *select);

#endif
