/* The structural changes that wait for the outermost iteration to end. */
#ifndef WORLD_QUEUE_H
#define WORLD_QUEUE_H

#include "base/map.h"
#include "worldd/world.h"

typedef enum wd_op_kind {
    WD_OP_CREATE,
    WD_OP_ADD,
    WD_OP_SET,
    WD_OP_REMOVE,
    WD_OP_DESTROY,
    WD_OP_ATTACH, /* its value is a wd_parent, whose order is a wd_child_kind */
} wd_op_kind;

typedef struct wd_recorded_op {
    wd_entity entity;
    const wd_type *type; /* of its value; NULL without one */
    uint32_t size_bytes; /* of all of it */
    uint16_t component;
    uint8_t kind;
    bool continued; /* the next is part of the same call */
    _Alignas(8) uint8_t value[];
} wd_recorded_op;

typedef struct wd_queue {
    wd_buffer ops;
    wd_map first_ops; /* an entity, to where its first op lies */
} wd_queue;

wd_recorded_op *wd_queue_op(wd_world *world, wd_op_kind kind, wd_entity entity,
                            wd_component component, const void *value);
void wd_queue_values(wd_world *world, wd_op_kind kind, wd_entity entity, const wd_value *values,
                     size_t count);
void wd_queue_truncate(wd_world *world, size_t size_bytes);

/* All or nothing. Either way it empties the queue. */
bool wd_queue_apply(wd_world *world, wd_error *error);

#endif
