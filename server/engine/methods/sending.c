#include "methods/sending.h"

bool wd_sending_read(wd_call *call, wd_sending *sending, wd_buffer *payload) {
    const msgpack_object *delay = wd_call_option(call, "seconds"), *at = wd_call_option(call, "at"),
                         *timer = wd_call_option(call, "timer");
    *sending = (wd_sending){.by_clock = at != NULL};
    bool ok = wd_call_entity(call, wd_call_arg(call, 0), "the entity", &sending->entity) &&
              wd_call_name(call, wd_call_arg(call, 1), "the message", &sending->name) &&
              (!delay || !at ||
               wd_fail(call->error, WD_BAD_REQUEST, "give either seconds or at, not both")) &&
              wd_call_amount(call, at ? at : delay, at ? "at" : "seconds", &sending->seconds) &&
              (!timer || wd_call_name(call, timer, "timer", &sending->timer)) &&
              wd_call_payload(call, wd_call_arg(call, 2), "the payload", payload);
    sending->payload = wd_buffer_bytes(payload);
    return ok;
}

bool wd_method_send(wd_call *call) {
    wd_sending sending;
    wd_buffer payload = {0};
    bool ok =
        wd_sending_read(call, &sending, &payload) && wd_op_send(call->ops, &sending, call->error);
    wd_buffer_free(&payload);
    return ok && wd_call_done(call);
}

bool wd_method_cancel(wd_call *call) {
    wd_entity entity;
    wd_bytes timer;
    bool was_pending = false;
    bool ok = wd_call_entity(call, wd_call_arg(call, 0), "the entity", &entity) &&
              wd_call_name(call, wd_call_arg(call, 1), "the timer", &timer) &&
              wd_op_cancel(call->ops, entity, timer, &was_pending, call->error);
    wd_pack_bool(call->out, was_pending);
    return ok;
}

static bool read_audience(wd_call *call, wd_audience *wanted) {
    const msgpack_object *to = wd_call_option(call, "to"), *group = wd_call_option(call, "group"),
                         *entity = wd_call_option(call, "entity");
    return (!to || wd_call_name(call, to, "to", &wanted->identity)) &&
           (!group || wd_call_name(call, group, "group", &wanted->group)) &&
           (!entity || wd_call_entity(call, entity, "entity", &wanted->entity));
}

bool wd_method_emit(wd_call *call) {
    wd_audience wanted = {0};
    wd_bytes name;
    wd_buffer payload = {0};
    bool ok = read_audience(call, &wanted) &&
              wd_call_name(call, wd_call_arg(call, 0), "the name", &name) &&
              wd_call_payload(call, wd_call_arg(call, 1), "the payload", &payload) &&
              wd_op_emit(call->ops, name, wd_buffer_bytes(&payload),
                         wd_call_arg(call, 2) ? &wanted : NULL, call->error);
    wd_buffer_free(&payload);
    return ok && wd_call_done(call);
}

bool wd_method_post(wd_call *call) {
    wd_bytes world, command;
    wd_buffer args = {0};
    bool ok = wd_call_name(call, wd_call_arg(call, 1), "the command", &command) &&
              wd_call_name(call, wd_call_arg(call, 0), "the world", &world) &&
              wd_call_payload(call, wd_call_arg(call, 2), "args", &args) &&
              wd_op_post(call->ops, world, command, wd_buffer_bytes(&args), call->error);
    wd_buffer_free(&args);
    return ok && wd_call_done(call);
}

bool wd_method_create_world_by_mail(wd_call *call) {
    msgpack_object all = {.type = MSGPACK_OBJECT_ARRAY, .via.array = call->args};
    wd_bytes world;
    wd_buffer args = {0};
    bool ok = wd_call_name(call, wd_call_arg(call, 0), "the world", &world) &&
              wd_call_payload(call, &all, "args", &args) &&
              wd_op_create_world(call->ops, world, wd_buffer_bytes(&args), call->error);
    wd_buffer_free(&args);
    return ok && wd_call_done(call);
}

bool wd_method_close(wd_call *call) {
    return wd_op_close(call->ops, call->error) && wd_call_done(call);
}
