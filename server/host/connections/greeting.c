#include "clock.h"
#include "connections/connection_state.h"

static void open_session(wd_connection *connection) {
    const wd_pass *pass = &connection->pass;
    wd_credentials credentials;
    if (pass->token.subject) {
        credentials = (wd_credentials){
            .identity = wd_bytes_of(pass->token.subject),
            .role = pass->token.role,
            .claims = wd_buffer_bytes(&pass->claims),
            .token = pass->guest_token,
        };
    }
    if (pass->token.subject && pass->token.role != WD_PLAYER) {
        connection->expires_unix_seconds = pass->token.expires_unix_seconds;
        connection->key = pass->token.key;
    }
    connection->session = wd_hosted_open_session(connection->world, connection,
                                                 pass->token.subject ? &credentials : NULL);
    wd_session_name_nodes(connection->session, wd_buffer_bytes(&pass->nodes));
    wd_session_note_connections(connection->session, connection->crowd->together->count);
    wd_pass_free(&connection->pass);
    wd_connection_enter(connection, WD_IN_SESSION);

    wd_session_receive(connection->session, wd_buffer_bytes(&connection->held));
    wd_buffer_free(&connection->held);
    if (connection->input_ended) {
        wd_session_end_input(connection->session);
    }
}

static const char *closing_code(wd_code code) {
    return code == WD_STORAGE_ERROR ? "reopening" : wd_code_name(code);
}

static void try_world(wd_connection *connection) {
    wd_error error;
    if (wd_hosted_admits(connection->world, &error)) {
        open_session(connection);
    } else if (error.code == WD_OVERLOADED) {
        wd_connection_begin_closing(connection, "shutdown", error.message);
    } else if (error.code != WD_OK) {
        wd_buffer *reply = &connection->crowd->replies;
        reply->size = 0;
        wd_lobby_refuse(wd_buffer_bytes(&connection->held), &error, reply);
        wd_link_send(&connection->link, wd_buffer_bytes(reply));
        wd_connection_begin_closing(connection, closing_code(error.code), error.message);
    }
}

static void advance_lobby(wd_connection *connection) {
    wd_crowd *crowd = connection->crowd;
    if (connection->refusal) {
        wd_connection_begin_closing(connection, "overloaded", connection->refusal->message);
        return;
    }
    if (connection->link.full && !connection->link.broken) {
        return; /* it is not reading its answers */
    }
    const wd_lobby_rules *rules = &crowd->reception->rules;
    wd_lobby_outcome outcome;
    crowd->replies.size = 0;
    wd_lobby_step step = wd_lobby_read(&connection->lobby, rules, &connection->held,
                                       wd_clock_unix_seconds(), &crowd->replies, &outcome);
    wd_link_send(&connection->link, wd_buffer_bytes(&crowd->replies));
    if (step == WD_LOBBY_ENTER) {
        WD_CHECK(outcome.pass.token.subject || !rules->auth);
        connection->world = outcome.world;
        connection->pass = outcome.pass;
        wd_bytes nodes = crowd->reception->nodes(rules->context);
        wd_buffer_append(&connection->pass.nodes, nodes.data, nodes.size);
        wd_connection_enter(connection, WD_WAITING);
    } else if (step == WD_LOBBY_ASK || step == WD_LOBBY_LOCATE) {
        wd_question_ask(connection, &outcome);
    } else if (step == WD_LOBBY_CLOSE) {
        wd_connection_begin_closing(connection, closing_code(outcome.error.code),
                                    outcome.error.message);
    } else if (step == WD_LOBBY_MORE && connection->input_ended && connection->held.size) {
        wd_connection_begin_closing(connection, "bad_request", "the input ended inside a message");
    } else if (step == WD_LOBBY_MORE && connection->input_ended) {
        wd_connection_finish(connection, "");
    }
}

static void upgrade(wd_connection *connection) {
    wd_link *link = &connection->link;
    wd_exchange_destroy(connection->exchange);
    connection->exchange = NULL;
    wd_connection_enter(connection, WD_GREETING); /* the time to join begins now */

    wd_bytes payload;
    wd_error error;
    bool sound = wd_channel_upgrade(&link->channel, wd_buffer_bytes(&connection->held), &payload,
                                    &link->backlog, &error);
    wd_buffer_free(&connection->held);
    wd_buffer_append(&connection->held, payload.data, payload.size);
    connection->input_ended |= link->channel.ended;
    advance_lobby(connection);
    if (!sound) {
        wd_connection_begin_closing(connection, wd_code_name(error.code), error.message);
    }
}

/* The clock restarts only when the phase changes, so a trickle of bytes gains no time. */
static void await_request(wd_connection *connection) {
    wd_phase phase = wd_exchange_is_idle(connection->exchange) ? WD_IDLE : WD_GREETING;
    wd_buffer_free(&connection->held);
    if (phase != connection->phase) {
        wd_connection_enter(connection, phase);
    }
    wd_deadlines_arm(connection);
}

/* One request or one piece of a file a round, so that no download holds a tick up. */
static void advance_http(wd_connection *connection) {
    wd_crowd *crowd = connection->crowd;
    if (connection->link.full) {
        return;
    }
    if (!connection->exchange) {
        const char *refusal = connection->refusal ? connection->refusal->message : NULL;
        connection->exchange = wd_exchange_create(&crowd->reception->site, refusal);
    }
    crowd->replies.size = 0;
    wd_exchange_step step =
        wd_exchange_advance(connection->exchange, &connection->held, &crowd->replies);
    wd_link_send(&connection->link, wd_buffer_bytes(&crowd->replies));
    if (connection->responding) {
        connection->phase_began_ns = wd_clock_monotonic_ns(); /* the next request's time begins */
    }
    connection->responding = step == WD_EXCHANGE_SEND;
    if (step == WD_EXCHANGE_UPGRADE) {
        upgrade(connection);
    } else if (step == WD_EXCHANGE_CLOSE || (step == WD_EXCHANGE_MORE && connection->input_ended)) {
        wd_connection_finish(connection, "");
    } else if (step == WD_EXCHANGE_MORE) {
        await_request(connection);
    } else if (connection->phase == WD_IDLE) {
        wd_connection_enter(connection, WD_GREETING);
    }
}

void wd_greeting_advance(wd_connection *connection) {
    if (connection->phase == WD_WAITING && !connection->crowd->reception) {
        try_world(connection);
        return;
    }
    if (connection->phase != WD_GREETING && connection->phase != WD_IDLE) {
        return;
    }
    switch (connection->link.channel.protocol) {
    case WD_PROTOCOL_HTTP: advance_http(connection); break;
    case WD_PROTOCOL_RPC:
    case WD_PROTOCOL_WEBSOCKET: advance_lobby(connection); break;
    default:
        if (connection->input_ended) {
            wd_connection_finish(connection, "");
        }
    }
}
