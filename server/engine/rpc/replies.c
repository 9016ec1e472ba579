#include "rpc/replies.h"

enum { SPARE_BYTES = 256 * 1024 };

void wd_reply_hold(wd_session *session, size_t start, wd_held_reply reply) {
    wd_rpc *rpc = session->rpc;
    reply.version = rpc->state->versions.made + rpc->state->in_tick;
    reply.needs_disk &= !session->ack_applied;
    reply.size_bytes = (uint32_t)(session->held.size - start);
    if (session->released || session->closing || reply.size_bytes == 0) {
        session->held.size = start;
        return;
    }
    if (reply.needs_disk) {
        rpc->state->versions.awaited = reply.version;
    }
    wd_vector_push(&session->replies, reply);
    wd_session_enlist(session, &rpc->holders, WD_IN_HOLDERS);
}

void wd_reply_to_deferred(wd_session *session, wd_bytes result, const wd_error *error,
                          bool needs_disk) {
    wd_buffer *out = &session->held;
    size_t start = out->size;
    if (session->last_has_id && error) {
        wd_pack_error_response(out, session->last_id, error);
    } else if (session->last_has_id) {
        wd_pack_result_head(out, session->last_id);
        wd_pack_packed(out, result);
    } else if (error) {
        wd_pack_error_notification(out, session->last_method->name, error, 0);
    }
    wd_reply_hold(
        session, start,
        (wd_held_reply){.id = session->last_id, .is_write = needs_disk, .needs_disk = needs_disk});
}

static void move_to_output(wd_session *session, size_t size_bytes) {
    if (size_bytes) {
        wd_buffer_append(&session->subscriber.output, session->held.data + session->held_at,
                         size_bytes);
        session->held_at += size_bytes;
    }
}

static void drop_released(wd_session *session) {
    if (session->next_reply == 0 || session->next_reply < session->replies.count / 2) {
        return;
    }
    wd_buffer_consume(&session->held, session->held_at);
    session->replies.count -= session->next_reply;
    memmove(session->replies.items, session->replies.items + session->next_reply,
            session->replies.count * sizeof(wd_held_reply));
    session->held_at = session->next_reply = 0;
    if (session->held.size == 0) {
        wd_buffer_reset(&session->held, SPARE_BYTES);
    }
}

void wd_reply_release(wd_session *session) {
    const wd_rpc *rpc = session->rpc;
    size_t run_bytes = 0;
    while (session->next_reply < session->replies.count) {
        wd_held_reply reply = session->replies.items[session->next_reply];
        /* A copy shows a write by the time that it is answered. */
        bool awaits_delta = session->subscriber.is_queued && reply.is_write &&
                            reply.version == rpc->state->versions.made &&
                            !rpc->state->status.stopping;
        if (awaits_delta || reply.version > (reply.needs_disk ? rpc->state->versions.durable
                                                              : rpc->state->versions.made)) {
            break;
        }
        session->next_reply++;
        run_bytes += reply.size_bytes;
        if (reply.subscription) {
            move_to_output(session, run_bytes);
            run_bytes = 0;
            wd_publish_first(&session->subscriber, reply.subscription);
        }
    }
    move_to_output(session, run_bytes);
    drop_released(session);
}

void wd_replies_fail_writes(wd_session *session, const wd_error *error) {
    for (size_t i = session->next_reply; i < session->replies.count; i++) {
        const wd_held_reply *reply = &session->replies.items[i];
        if (reply->is_write) {
            wd_pack_error_response(&session->subscriber.output, reply->id, error);
            session->held_at += reply->size_bytes;
        } else {
            move_to_output(session, reply->size_bytes);
        }
    }
    if (wd_session_is_deferred(session) && session->last_has_id) {
        wd_pack_error_response(&session->subscriber.output, session->last_id, error);
    }
    for (; wd_session_waiting(session); wd_session_pop(session)) {
        wd_message message;
        wd_message_peek(wd_session_next(session), &message);
        if (message.has_id) {
            wd_pack_error_response(&session->subscriber.output, message.id, error);
        }
    }
}
