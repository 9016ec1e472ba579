#include "requests/session.h"

#include <stdio.h>

#include "game/players.h"
#include "replication/publisher.h"
#include "replication/sharing.h"
#include "requests/requests.h"
#include "worlds/errands.h"
#include "worlds/transfer.h"

enum { SPARE_BYTES = 256 * 1024, PLAYERS_WAITING_MESSAGES = 16 };

static void set_farewell(wd_session *session, const char *code, const char *message) {
    (void)snprintf(session->closing_code, sizeof session->closing_code, "%s", code);
    wd_pack_closing(&session->farewell, code, message);
}

wd_session *wd_session_open(wd_engine *engine, void *user, const wd_credentials *credentials) {
    wd_session *session = WD_NEW(wd_session);
    *session = (wd_session){.engine = engine,
                            .user = user,
                            .id = ++engine->last_session_id,
                            .index = engine->sessions.count,
                            .role = WD_ADMIN,
                            .wanted_input = true};
    if (credentials) {
        session->has_credentials = session->must_join = true;
        session->role = credentials->role;
        wd_buffer_append(&session->identity, credentials->identity.data,
                         credentials->identity.size);
        wd_buffer_append(&session->claims, credentials->claims.data, credentials->claims.size);
        wd_buffer_append(&session->token, credentials->token,
                         credentials->token ? strlen(credentials->token) : 0);
    }
    wd_vector_push(&engine->sessions, session);
    return session;
}

void *wd_session_user(const wd_session *session) {
    return session->user;
}

uint64_t wd_session_soft_bytes(const wd_session *session) {
    const wd_limits *limits = &session->engine->state.limits;
    return session->role == WD_PLAYER ? limits->player_output_soft_bytes
                                      : limits->output_soft_bytes;
}

uint64_t wd_session_hard_bytes(const wd_session *session) {
    const wd_limits *limits = &session->engine->state.limits;
    return session->role == WD_PLAYER ? limits->player_output_hard_bytes
                                      : limits->output_hard_bytes;
}

bool wd_session_is_backed_up(const wd_session *session) {
    size_t backlog =
        session->held.size - session->held_at + session->output.size + session->unsent_bytes;
    return backlog >= wd_session_soft_bytes(session) && !session->released;
}

bool wd_session_wants_input(const wd_session *session) {
    const wd_limits *limits = &session->engine->state.limits;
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
    wd_engine *engine = session->engine;
    bool is_idle = !wd_session_waiting(session) && !wd_session_is_deferred(session);
    if (session->released) {
        if (is_idle) {
            wd_session_enlist(session, &engine->ended, WD_IN_ENDED);
            wd_players_note_end(session);
        }
        return;
    }
    bool ends = !session->closing && session->input_ended && is_idle &&
                session->next_reply == session->replies.count;
    if (ends) {
        wd_buffer_append(&session->output, session->farewell.data, session->farewell.size);
        session->closing = true;
        wd_players_note_end(session);
    }
    if (ends || session->output.size || session->wanted_input != wd_session_wants_input(session)) {
        wd_session_enlist(session, &engine->ready, WD_IN_READY);
    }
}

wd_session *wd_engine_take_ready(wd_engine *engine) {
    while (engine->ready_taken < engine->ready.count) {
        wd_session *session = engine->ready.items[engine->ready_taken++];
        session->lists &= ~(unsigned)WD_IN_READY;
        session->wanted_input = wd_session_wants_input(session);
        if (!session->released) {
            return session;
        }
    }
    engine->ready.count = engine->ready_taken = 0;
    return NULL;
}

/* The stream cannot be read past this, so what came before is answered and then it is closed. */
static void break_off(wd_session *session, wd_bytes rest, wd_error *error) {
    wd_message message;
    wd_message_peek(rest, &message);
    if (message.has_id) {
        wd_pack_error_response(&session->farewell, message.id, error);
    }
    set_farewell(session, wd_code_name(error->code), error->message);
    session->input_ended = true;
    session->input.size = session->framed_bytes;
}

static void frame(wd_session *session) {
    const wd_limits *limits = &session->engine->state.limits;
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

void wd_session_pop(wd_session *session) {
    session->next_at += session->sizes.items[session->next_size++];
    session->next_method = NULL;
    session->next_needs_tick = false;
    if (session->next_at == session->input.size) {
        wd_buffer_reset(&session->input, SPARE_BYTES);
        session->next_at = session->framed_bytes = session->next_size = session->sizes.count = 0;
    }
}

void wd_session_end_input(wd_session *session) {
    if (!session->input_ended && session->input.size > session->framed_bytes) {
        set_farewell(session, wd_code_name(WD_BAD_REQUEST),
                     "the connection ended in the middle of a message");
    }
    session->input_ended = true;
    wd_session_review(session);
}

wd_buffer *wd_session_output(wd_session *session) {
    if (session->gap.size) {
        wd_sharing_fill_gap(wd_publisher_sharing(session->engine), session);
    }
    return &session->output;
}

wd_bytes wd_session_take_output(wd_session *session) {
    wd_bytes taken = session->gap.size
                         ? wd_sharing_assemble(wd_publisher_sharing(session->engine), session)
                         : wd_buffer_bytes(&session->output);
    session->output.size = 0;
    return taken;
}

void wd_session_set_unsent(wd_session *session, size_t unsent_bytes) {
    session->unsent_bytes = unsent_bytes;
    if (!session->closing) {
        wd_subscriptions_note_room(session);
        wd_requests_schedule(session);
    }
}

size_t wd_session_buffer_bytes(const wd_session *session) {
    return session->input.capacity + session->held.capacity + session->output.capacity +
           wd_subscriptions_bytes(session);
}

void wd_session_dismiss(wd_session *session, const char *code, const char *message) {
    session->next_size = session->sizes.count;
    session->next_at = session->framed_bytes;
    session->input_ended = true;
    session->farewell.size = 0;
    set_farewell(session, code, message);
    wd_session_review(session);
}

static void drop_replies(wd_session *session) {
    session->held.size = session->held_at = session->replies.count = session->next_reply = 0;
}

void wd_session_close(wd_session *session, const char *code, const char *message) {
    if (!session->closing) {
        drop_replies(session);
        session->steps_left = 0;
        wd_errands_disown(session);
        wd_session_dismiss(session, code, message);
    }
}

void wd_engine_close_sessions(wd_engine *engine, const char *code, const char *message) {
    for (size_t i = 0; i < engine->sessions.count; i++) {
        wd_session_close(engine->sessions.items[i], code, message);
    }
}

void wd_engine_withhold_output(wd_engine *engine) {
    for (size_t i = 0; i < engine->sessions.count; i++) {
        wd_session *session = engine->sessions.items[i];
        if (!session->closing) {
            wd_session_output(session)->size = 0;
        }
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

void wd_session_release(wd_session *session) {
    session->released = session->input_ended = true;
    drop_replies(session);
    wd_buffer_free(&session->output);
    session->gap.size = 0;
    wd_subscriptions_free(session);
    wd_requests_schedule(session);
}

static void free_session(wd_session *session) {
    wd_sessions *all = &session->engine->sessions;
    all->items[session->index] = all->items[--all->count];
    all->items[session->index]->index = session->index;
    wd_subscriptions_free(session);
    wd_errands_disown(session);
    wd_transfer_end(session);
    wd_players_disconnect(session);
    wd_buffer *buffers[] = {&session->identity, &session->claims,  &session->token,
                            &session->nodes,    &session->input,   &session->held,
                            &session->output,   &session->farewell};
    for (size_t i = 0; i < WD_COUNT(buffers); i++) {
        wd_buffer_free(buffers[i]);
    }
    wd_vector_free(&session->sizes);
    wd_vector_free(&session->replies);
    free(session);
}

static void strike_ended(wd_sessions *list, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < list->count; i++) {
        if (!(list->items[i]->lists & WD_IN_ENDED)) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

void wd_sessions_free_ended(wd_engine *engine) {
    if (engine->ended.count == 0) {
        return;
    }
    strike_ended(&engine->writers, 0);
    strike_ended(&engine->runnable, 0);
    strike_ended(&engine->throttled, 0);
    strike_ended(&engine->holders, 0);
    strike_ended(&engine->ready, engine->ready_taken);
    while (engine->ended.count) {
        free_session(engine->ended.items[--engine->ended.count]);
    }
}

void wd_sessions_free_all(wd_engine *engine) {
    while (engine->sessions.count) {
        free_session(engine->sessions.items[engine->sessions.count - 1]);
    }
    wd_sessions *lists[] = {&engine->sessions, &engine->writers, &engine->runnable,
                            &engine->holders,  &engine->ready,   &engine->ended,
                            &engine->throttled};
    for (size_t i = 0; i < WD_COUNT(lists); i++) {
        wd_vector_free(lists[i]);
    }
}

const char *wd_session_closing_code(const wd_session *session) {
    return session->closing_code;
}
