/* Cutting a session's input into whole requests. */
#include "rpc/queues.h"

/* The stream cannot be read past this fault. Answer the requests before it, and then close. */
static void break_off(wd_session *session, wd_bytes rest, wd_error *error) {
    wd_message message;
    wd_message_peek(rest, &message);
    if (message.has_id) {
        wd_pack_error_response(&session->farewell, message.id, error);
    }
    wd_session_set_farewell(session, wd_code_name(error->code), error->message);
    session->input_ended = true;
    session->input.size = session->framed_bytes;
}

static void frame(wd_session *session) {
    const wd_limits *limits = &session->rpc->state->limits;
    bool as_player =
        session->role == WD_PLAYER && limits->player_message_bytes < limits->message_bytes;
    wd_frame_limits bounds = {as_player ? limits->player_message_bytes : limits->message_bytes,
                              limits->message_depth, limits->message_elements};
    while (session->framed_bytes < session->input.size) {
        wd_bytes rest = {session->input.data + session->framed_bytes,
                         session->input.size - session->framed_bytes};
        wd_error error;
        size_t size_bytes;
        wd_scan scan = wd_frame_scan(&session->scanner, rest, &bounds, &size_bytes, &error);
        if (scan == WD_SCAN_FAILED && as_player &&
            wd_error_has(&error, WD_ERROR_LIMIT, "message_bytes")) {
            wd_fail_limit(&error, WD_TOO_LARGE, "player_message_bytes",
                          "a player's message is over %" PRIu64 " bytes", bounds.message_bytes);
        }
        if (scan == WD_SCAN_FAILED) {
            break_off(session, rest, &error);
        }
        if (scan != WD_SCAN_WHOLE) {
            return;
        }
        wd_vector_push(&session->sizes, (uint32_t)size_bytes);
        session->framed_bytes += size_bytes;
    }
}

static void drop_done_input(wd_session *session) {
    if (session->next_at == 0 || session->next_at < session->input.size / 2) {
        return;
    }
    wd_buffer_consume(&session->input, session->next_at);
    session->framed_bytes -= session->next_at;
    session->sizes.count -= session->next_size;
    memmove(session->sizes.items, session->sizes.items + session->next_size,
            session->sizes.count * sizeof(uint32_t));
    session->next_at = session->next_size = 0;
}

void wd_session_receive(wd_session *session, wd_bytes input) {
    if (session->input_ended) {
        return;
    }
    drop_done_input(session);
    wd_buffer_append(&session->input, input.data, input.size);
    frame(session);
    wd_requests_schedule(session);
}

void wd_session_end_input(wd_session *session) {
    if (!session->input_ended && session->input.size > session->framed_bytes) {
        wd_session_set_farewell(session, wd_code_name(WD_BAD_REQUEST),
                                "the connection ended in the middle of a message");
    }
    session->input_ended = true;
    wd_session_review(session);
}
