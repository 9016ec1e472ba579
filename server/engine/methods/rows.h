/* Packing an entity's components as a viewer has them. */
#ifndef ENGINE_ROWS_H
#define ENGINE_ROWS_H

#include "methods/access.h"

typedef WD_VECTOR(wd_component) wd_component_list;

/* All of its components and tags, by id. The result lies in `list`. */
wd_terms wd_entity_list(const wd_world *world, wd_entity entity, wd_component_list *list);

/* `{name: value}` for those of `select` that it has. */
void wd_pack_components(wd_call *call, wd_entity entity, const wd_terms *select);

/* The option or argument `select`, sorted and without repeats. */
bool wd_call_select(wd_call *call, const msgpack_object *object, wd_terms *select);

#endif
