/* The `values` of a method, decoded once and then given to any number of entities. */
#ifndef ENGINE_VALUES_H
#define ENGINE_VALUES_H

#include "methods/call.h"

/* All zero is none. It lies in the engine's scratch. */
typedef struct wd_values {
    wd_value *items; /* each the default, overwritten with what was given; @parent is not here */
    uint8_t **masks; /* 0xff for each byte that was given */
    size_t count;
    bool has_machine;
    bool only_read; /* set beforehand, for values that are compared and never stored */

    bool has_link, link_has_parent, link_has_name;
    wd_parent link;
} wd_values;

/* Reads a map of values or a list of components, over those that it has. Release it either way. */
bool wd_values_read(wd_call *call, const msgpack_object *object, wd_values *values);
void wd_values_put_owner(wd_call *call, wd_values *values, wd_bytes owner);
void wd_values_release(const wd_call *call, wd_values *values);

wd_entity wd_values_create(wd_call *call, const wd_values *values);
bool wd_values_add(wd_call *call, const wd_values *values, wd_entity entity, bool *changed);
bool wd_values_set(wd_call *call, const wd_values *values, wd_entity entity);

#endif
