#include "requests/retry.h"

static bool run_op(wd_call *op, const msgpack_object *object) {
    static const msgpack_object no_args = {.type = MSGPACK_OBJECT_ARRAY};
    size_t size = object->type == MSGPACK_OBJECT_ARRAY ? object->via.array.size : 0;
    const msgpack_object *args = size == 2 ? &object->via.array.ptr[1] : &no_args;
    wd_bytes name;
    if (size < 1 || size > 2 || !wd_object_text(&object->via.array.ptr[0], &name) ||
        args->type != MSGPACK_OBJECT_ARRAY) {
        return wd_fail(op->error, WD_BAD_REQUEST, "an op must be [method, [args]]");
    }
    const wd_method *method = wd_method_find(name, op->error);
    if (method && !(method->flags & WD_IN_BATCH)) {
        return wd_fail(op->error, WD_BAD_REQUEST, "%s cannot be part of a batch", method->name);
    }
    return method && wd_call_run(op, method, args);
}

static bool run_ops(wd_call *call) {
    const wd_limits *limits = &call->state->limits;
    msgpack_object_array ops;
    if (!wd_decode_list(&call->decoder, wd_call_arg(call, 0), &ops)) {
        return wd_fail(call->error, WD_BAD_REQUEST,
                       "ops must be a list of [method, [args]], not %s",
                       wd_object_kind(wd_call_arg(call, 0)));
    }
    if (!WD_WITHIN(limits, batch_ops, ops.size, WD_TOO_LARGE, "the number of ops in a batch",
                   call->error)) {
        return false;
    }
    wd_entity *created = WD_ARENA_NEW(&call->state->scratch, wd_entity, ops.size);
    wd_call op = *call;
    op.decoder.created = created;
    size_t start = call->out->size;
    wd_pack_array(call->out, ops.size);
    for (size_t i = 0; i < ops.size; i++) {
        op.made = 0;
        if (!run_op(&op, &ops.ptr[i]) ||
            !WD_WITHIN(limits, reply_bytes, call->out->size - start, WD_TOO_LARGE,
                       "the size of the reply", call->error)) {
            call->failed_op = i + 1;
            return false;
        }
        if (op.made) {
            created[op.decoder.created_count++] = op.made;
        }
    }
    return true;
}

bool wd_method_batch(wd_call *call) {
    return wd_retry_run(call, run_ops);
}
