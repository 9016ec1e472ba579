/* Finding a request's handler, and batch, which does so for each of its ops. */
#include "game/invoke.h"
#include "rpc/host_requests.h"
#include "rpc/retry.h"

static bool run_op(wd_request *request, const msgpack_object *object) {
    wd_call *op = &request->call;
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
    return method && wd_request_run(request, method, args);
}

static bool run_ops(wd_request *request) {
    wd_call *call = &request->call;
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
    wd_request op = *request;
    op.call.decoder.created = created;
    size_t start = call->out->size;
    wd_pack_array(call->out, ops.size);
    for (size_t i = 0; i < ops.size; i++) {
        op.call.made = 0;
        if (!run_op(&op, &ops.ptr[i]) ||
            !WD_WITHIN(limits, reply_bytes, call->out->size - start, WD_TOO_LARGE,
                       "the size of the reply", call->error)) {
            call->failed_op = i + 1;
            return false;
        }
        if (op.call.made) {
            created[op.call.decoder.created_count++] = op.call.made;
        }
    }
    return true;
}

bool wd_method_batch(wd_request *request) {
    return wd_retry_run(request, run_ops);
}

/* clang-format off */
#define HANDED_ON(X) \
    X(backup) X(create_world) X(drain) X(drop_world) X(history) X(move) X(nodes) X(worlds)
#define CASE(name) case WD_METHOD_##name:
#define OF_SESSION(name) CASE(name) return wd_method_##name(request);

/* It has no default, so that the compiler names any method that is in none of the lists. */
static bool dispatch(wd_request *request) {
    switch (request->call.method->id) {
    WD_WORLD_METHODS(CASE) WD_RUNTIME_METHODS(CASE)
        return wd_runtime_dispatch(request->rpc->runtime, &request->call);
    WD_SESSION_METHODS(OF_SESSION)
    HANDED_ON(CASE)
        return wd_request_hand_on(request);
    }
    return false;
}
/* clang-format on */

bool wd_request_run(wd_request *request, const wd_method *method, const msgpack_object *args) {
    wd_arena *scratch = &request->call.state->scratch;
    wd_arena_mark start = wd_arena_now(scratch);
    bool ok = wd_call_prepare(&request->call, method, args) && dispatch(request);
    wd_arena_rewind(scratch, start);
    return ok;
}
