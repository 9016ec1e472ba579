#include "ops.h"

void wd_ops_truncate(wd_buffer *ops, size_t size_bytes) {
    WD_EACH_OP (op, ops, size_bytes) {
        if (op->type) {
            wd_value_release(op->type, op->value, 1);
        }
    }
    ops->size = WD_MIN(ops->size, size_bytes);
}
