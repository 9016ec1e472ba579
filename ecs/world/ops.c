#include "ops.h"

wd_recorded_op *wd_ops_record(wd_buffer *ops, wd_op_kind kind, wd_entity entity,
                              const wd_registration *registration, const void *value) {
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

void wd_ops_truncate(wd_buffer *ops, size_t size_bytes) {
    WD_EACH_OP (op, ops, size_bytes) {
        if (op->type) {
            wd_value_release(op->type, op->value, 1);
        }
    }
    ops->size = WD_MIN(ops->size, size_bytes);
}
