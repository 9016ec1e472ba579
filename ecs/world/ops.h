/* Recorded operations, one after another in a buffer: what a cache and the queue both hold. */
#ifndef WORLD_OPS_H
#define WORLD_OPS_H

#include "state.h"

typedef enum wd_op_kind {
    WD_OP_CREATE,
    WD_OP_ADD,
    WD_OP_SET,
    WD_OP_PATCH, /* its value is followed by a mask */
    WD_OP_REMOVE,
    WD_OP_DESTROY,
    WD_OP_ATTACH, /* its value is a wd_parent, whose order is a wd_child_kind */
} wd_op_kind;

typedef struct wd_recorded_op {
    wd_entity entity, blame;
    const wd_type *type; /* of its value; NULL without one */
    uint32_t size_bytes; /* of all of it */
    uint16_t component;
    uint8_t kind;
    bool continued; /* the next is part of the same call */
    _Alignas(8) uint8_t value[];
} wd_recorded_op;

#define WD_EACH_OP(op, ops, from_bytes)                                                            \
    for (wd_recorded_op *op = wd_op_at(ops, from_bytes); op;                                       \
         (op) = wd_op_at(ops, (size_t)((uint8_t *)(op) - (ops)->data) + (op)->size_bytes))

static inline wd_recorded_op *wd_op_at(const wd_buffer *ops, size_t at) {
    return at < ops->size ? (wd_recorded_op *)(ops->data + at) : NULL;
}

/* `registration` and `value` may be NULL. The op lasts until the next is recorded. */
static inline wd_recorded_op *wd_ops_record(wd_buffer *ops, wd_op_kind kind, wd_entity entity,
                                            const wd_registration *registration,
                                            const void *value) {
    const wd_type *type =
        value && registration && registration->type->size ? registration->type : NULL;
    size_t value_bytes = type ? (size_t)type->size * (kind == WD_OP_PATCH ? 2 : 1) : 0;
    size_t size_bytes = sizeof(wd_recorded_op) + wd_align_up(value_bytes, 8);
    wd_recorded_op *op = (wd_recorded_op *)wd_buffer_extend(ops, size_bytes);
    *op = (wd_recorded_op){.entity = entity,
                           .type = type,
                           .size_bytes = (uint32_t)size_bytes,
                           .component = registration ? (uint16_t)registration->id : 0,
                           .kind = (uint8_t)kind};
    if (type) {
        wd_value_move(op->value, value, type->size);
        wd_value_retain(type, value, 1);
    }
    return op;
}

void wd_ops_truncate(wd_buffer *ops, size_t size_bytes);

#endif
