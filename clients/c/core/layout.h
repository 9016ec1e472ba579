/* The types of a subscription's packed deltas, from the layout that it was last sent. */
#ifndef CLIENT_LAYOUT_H
#define CLIENT_LAYOUT_H

#include "core/rows.h"

typedef enum wd_shape_kind {
    WD_SHAPE_BOOL,
    WD_SHAPE_INT,
    WD_SHAPE_UINT,
    WD_SHAPE_ENTITY,
    WD_SHAPE_F32,
    WD_SHAPE_F64,
    WD_SHAPE_STRING,
    WD_SHAPE_BYTES,
    WD_SHAPE_ANY,
    WD_SHAPE_ARRAY,
    WD_SHAPE_LIST,
    WD_SHAPE_STRUCT,
} wd_shape_kind;

typedef struct wd_shape {
    wd_shape_kind kind;
    size_t count; /* an array's elements, or a struct's fields */
    const struct wd_shape *element;
    struct wd_shape_field *fields; /* in the order that they are sent */
} wd_shape;

typedef struct wd_shape_field {
    wd_bytes name;
    const wd_shape *shape;
} wd_shape_field;

typedef struct wd_layout_component {
    const char *name; /* interned */
    const wd_shape *shape;
    double precision; /* zero without one */
} wd_layout_component;

/* All zero has no components. */
typedef struct wd_layout {
    uint64_t epoch;
    wd_arena arena;
    wd_layout_component *components;
    wd_map positions; /* by component id, plus one */
} wd_layout;

/* Replaces what it held. False if it is malformed. */
bool wd_layout_read(wd_layout *layout, const msgpack_object *sent, wd_rows *rows);
const wd_layout_component *wd_layout_find(const wd_layout *layout, uint64_t id);
void wd_layout_free(wd_layout *layout);

#endif
