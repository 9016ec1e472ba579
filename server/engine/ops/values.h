/* Components with their values, read once and then given to any number of entities. */
#ifndef ENGINE_VALUES_H
#define ENGINE_VALUES_H

#include "ops/ops.h"

typedef struct wd_value_part {
    const wd_type *type;
    uint8_t *mask; /* 0xff for each byte that was given; NULL if all were */
} wd_value_part;

/* All zero, but for its arena, is an empty one. */
struct wd_values {
    wd_arena *arena;
    wd_value *items; /* each the default, overwritten with what was given; @parent is not here */
    wd_value_part *parts; /* beside them */
    size_t count, capacity;
    bool has_builtin, has_machine;

    bool has_link, link_has_parent, link_has_name;
    wd_parent link;
};

/* Where the component is among them, added with its default if need be. Not for @parent. */
size_t wd_values_place(wd_values *values, const wd_registration *component);

/* Adds copies of all of `other`'s to an empty one. */
void wd_values_copy(wd_values *values, const wd_values *other);
void wd_values_release(wd_values *values);

/* Checks the built-in components among them, and fills in the rest of @machine. */
bool wd_values_check(const wd_ops *ops, wd_values *values, wd_error *error);

#endif
