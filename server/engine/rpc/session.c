#include "rpc/session.h"

#include <stdio.h>

#include "rpc/host_requests.h"
#include "rpc/identities.h"

enum { SPARE_BYTES = 256 * 1024, PLAYERS_WAITING_MESSAGES = 16 };

void wd_session_set_farewell(wd_session *session, const char *code, const char *message) {
    (void)snprintf(session->closing_code, sizeof session->closing_code, "%s", code);
    wd_pack_closing(&session->farewell, code, message);
}

void *wd_session_user(const wd_session *session) {
    return session->user;
}

uint64_t wd_session_soft_bytes(const wd_session *session) {
    const wd_limits *limits = &session->rpc->state->limits;
    return session->role == WD_PLAYER ? limits->player_output_soft_bytes
                                      : limits->output_soft_bytes;
}

uint64_t wd_session_hard_bytes(const wd_session *session) {
    const wd_limits *limits = &session->rpc->state->limits;
    return session->role == WD_PLAYER ? limits->player_output_hard_bytes
                                      : limits->output_hard_bytes;
}

bool wd_session_is_backed_up(const wd_session *session) {
    size_t backlog = session->held.size - session->held_at + session->subscriber.output.size +
                     session->subscriber.unsent_bytes;
    return backlog >= wd_session_soft_bytes(session) && !session->released;
}

bool wd_session_wants_input(const wd_session *session) {
    const wd_limits *limits = &session->rpc->state->limits;
    size_t unanswered = wd_session_waiting(session) + session->replies.count - session->next_reply;
    /* A player's requests may wait long for their share, and had better wait in the socket. */
    uint64_t most_bytes = session->role == WD_PLAYER
                              ? WD_MIN(limits->unanswered_bytes,
                                       PLAYERS_WAITING_MESSAGES * limits->player_message_bytes)
                              : limits->unanswered_bytes;
    return !session->input_ended && unanswered < limits->unanswered_requests &&
           session->framed_bytes - session->next_at < most_bytes &&
           !wd_session_is_backed_up(session);
}

void wd_session_enlist(wd_session *session, wd_sessions *list, unsigned flag) {
    if (!(session->lists & flag)) {
        session->lists |= flag;
        wd_vector_push(list, session);
    }
}

void wd_session_review(wd_session *session) {
    wd_rpc *rpc = session->rpc;
    bool is_idle = !wd_session_waiting(session) && !wd_session_is_deferred(session);
    if (session->released) {
        if (is_idle) {
            wd_session_enlist(session, &rpc->ended, WD_IN_ENDED);
            wd_identity_note_end(session);
        }
        return;
    }
    bool ends = !session->closing && session->input_ended && is_idle &&
                session->next_reply == session->replies.count;
    if (ends) {
        wd_buffer_append(&session->subscriber.output, session->farewell.data,
                         session->farewell.size);
        session->closing = session->subscriber.is_closed = true;
        wd_identity_note_end(session);
    }
    if (ends || session->subscriber.output.size ||
        session->wanted_input != wd_session_wants_input(session)) {
        wd_subscriber_mark_ready(&session->subscriber);
    }
}

void wd_session_pop(wd_session *session) {
    session->next_at += session->sizes.items[session->next_size++];
    session->next_method = NULL;
    session->next_needs_tick = false;
    if (session->next_at == session->input.size) {
        wd_buffer_reset(&session->input, SPARE_BYTES);
        session->next_at = session->framed_bytes = session->next_size = session->sizes.count = 0;
    }
}

size_t wd_session_buffer_bytes(const wd_session *session) {
    return session->input.capacity + session->held.capacity + session->subscriber.output.capacity +
           wd_subscriptions_bytes(&session->subscriber);
}

void wd_session_dismiss(wd_session *session, const char *code, const char *message) {
    session->next_size = session->sizes.count;
    session->next_at = session->framed_bytes;
    session->input_ended = true;
    session->farewell.size = 0;
    wd_session_set_farewell(session, code, message);
    wd_session_review(session);
}

void wd_session_drop_replies(wd_session *session) {
    session->held.size = session->held_at = session->replies.count = session->next_reply = 0;
}

void wd_session_disown_host_request(wd_session *session) {
    if (session->host_request) {
        session->host_request->session = NULL;
        session->host_request = NULL;
    }
}

wd_buffer *wd_session_output(wd_session *session) {
    return wd_subscriber_output(&session->subscriber);
}

wd_bytes wd_session_take_output(wd_session *session) {
    return wd_subscriber_take_output(&session->subscriber);
}

void wd_session_close(wd_session *session, const char *code, const char *message) {
    if (!session->closing) {
        wd_session_drop_replies(session);
        session->steps_left = 0;
        wd_session_disown_host_request(session);
        wd_session_dismiss(session, code, message);
    }
}

void wd_session_name_nodes(wd_session *session, wd_bytes nodes) {
    wd_buffer_append(&session->nodes, nodes.data, nodes.size);
}

void wd_session_note_connections(wd_session *session, size_t connections) {
    session->connections = connections;
}

bool wd_session_is_a_players(const wd_session *session) {
    return session->role == WD_PLAYER;
}

void wd_session_close_for_backlog(wd_session *session) {
    wd_error error;
    wd_fail(&error, WD_OVERLOADED,
            "over %" PRIu64 " bytes wait to be sent to this connection (limit %soutput_hard_bytes)",
            wd_session_hard_bytes(session), session->role == WD_PLAYER ? "player_" : "");
    wd_session_close(session, wd_code_name(error.code), error.message);
}

bool wd_session_closing(const wd_session *session) {
    return session->closing;
}

const char *wd_session_closing_code(const wd_session *session) {
    return session->closing_code;
}
