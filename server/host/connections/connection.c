#include "connections/connection.h"

#include "clock.h"
#include "connections/socket.h"
#include "protocol/message.h"
#include "wire/http.h"

enum {
    READ_BYTES = 256 * 1024, /* from one connection in one round */
    KEPT_OUTPUT_BYTES = 64 * 1024,
    MOST_LAST_READS = 64,
    SKIPPED_COUNTS = 15,
};

#define MILLISECOND_NS UINT64_C(1000000)
#define LINGER_NS (5 * WD_SECOND_NS)

/* How long a peer that is being turned away has to show which protocol to say that in. */
#define REFUSAL_NS (500 * MILLISECOND_NS)

enum { AUDITS_IN_A_DEAD_PEER_LIMIT = 6, PINGS_IN_A_DEAD_PEER_LIMIT = 3 };

typedef enum wd_phase {
    WD_GREETING,
    WD_IDLE, /* between HTTP requests */
    WD_ASKING,
    WD_WAITING,
    WD_IN_SESSION,
    WD_DRAINING,
    WD_LINGERING,
    WD_CLOSED
} wd_phase;

struct wd_connection {
    /* What a tick's output touches comes first. */
    wd_connection_set *set;
    wd_session *session;
    wd_phase phase;
    int events;       /* that the loop is watching for */
    bool input_ended; /* by the socket or by the channel */
    bool discarded;   /* input was discarded lately */
    uint8_t counts_to_skip;
    size_t counted_bytes, reported_unsent_bytes;
    bool counts_as_a_players;
    uint64_t timer_ns; /* WD_NEVER unless the timer is running */
    wd_buffer held;    /* input that came before the session */
    wd_socket socket;

    wd_hosted *world;
    wd_admission admission; /* while it waits for its world */
    wd_error *refusal;
    wd_lobby lobby;
    size_t asked_bytes; /* of the message at the front of `held` that a host call is out for */
    wd_exchange *exchange;
    bool responding; /* the exchange is to go on when the socket has room */

    uint64_t phase_began_ns;
    uint64_t heard_ns;  /* when input last came */
    uint64_t pinged_ns; /* zero unless a WebSocket ping has gone out since then */

    /* Of the token, for a session that ends with it; otherwise zero. */
    double expires_unix_seconds;
    const wd_key *key;

    LIST_ENTRY(wd_connection) in_set, in_waiting;
    TAILQ_ENTRY(wd_connection) in_idle;
    uv_poll_t poll;
    uv_timer_t timer;
    int references; /* its open handles, and a host call that is out */
};

struct wd_handoff {
    wd_socket socket;
    wd_buffer held;
    bool input_ended;
    wd_hosted *world;
    wd_admission admission;
};

static void advance_greeting(wd_connection *connection);
static void arm_timer(wd_connection *connection);
static void settle(wd_connection *connection);

/* ---- Phases, and moving bytes ---- */

static bool is_greeting(wd_phase phase) {
    return phase == WD_GREETING || phase == WD_IDLE;
}

static void enter(wd_connection *connection, wd_phase phase) {
    wd_connection_set *set = connection->set;
    set->greeting_count += is_greeting(phase) - is_greeting(connection->phase);
    if (connection->phase == WD_WAITING) {
        LIST_REMOVE(connection, in_waiting);
    } else if (connection->phase == WD_IDLE) {
        TAILQ_REMOVE(&set->idle, connection, in_idle);
    }
    if (phase == WD_WAITING) {
        LIST_INSERT_HEAD(&set->waiting, connection, in_waiting);
    } else if (phase == WD_IDLE) {
        TAILQ_INSERT_TAIL(&set->idle, connection, in_idle);
    }
    connection->phase = phase;
    connection->phase_began_ns = wd_clock_monotonic_ns();
    arm_timer(connection);
}

static void free_phase_state(wd_connection *connection) {
    if (connection->session) {
        wd_hosted_release_session(connection->world, connection->session);
        connection->session = NULL;
    }
    wd_admission_free(&connection->admission);
    wd_exchange_destroy(connection->exchange);
    connection->exchange = NULL;
    connection->responding = false;
    connection->counts_to_skip = 0;
    wd_buffer_free(&connection->held);
}

static void release(wd_connection *connection) {
    if (--connection->references == 0) {
        free(connection->refusal);
        free(connection);
    }
}

static void on_handle_closed(uv_handle_t *handle) {
    release(handle->data);
}

static void set_counted_bytes(wd_connection *connection, size_t bytes) {
    wd_connection_totals *totals = connection->set->totals;
    size_t players_bytes = connection->counts_as_a_players ? connection->counted_bytes : 0;
    connection->counts_as_a_players |=
        connection->session && wd_session_is_a_players(connection->session);
    totals->players_buffer_bytes += (connection->counts_as_a_players ? bytes : 0) - players_bytes;
    totals->buffer_bytes += bytes - connection->counted_bytes;
    connection->counted_bytes = bytes;
}

/* The socket is left for the caller to close or to pass on. */
static void leave_set(wd_connection *connection) {
    wd_connection_set *set = connection->set;
    free_phase_state(connection);
    enter(connection, WD_CLOSED);
    LIST_REMOVE(connection, in_set);
    set->count--;
    set->refused_count -= connection->refusal != NULL;
    set_counted_bytes(connection, 0);
    uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
    uv_close((uv_handle_t *)&connection->timer, on_handle_closed);
}

void wd_connection_drop(wd_connection *connection) {
    if (connection->phase != WD_CLOSED) {
        leave_set(connection);
        connection->set->totals->count--;
        wd_socket_close(&connection->socket);
    }
}

static void hand_off(wd_connection *connection) {
    const wd_reception *reception = connection->set->reception;
    wd_handoff *handoff = WD_NEW(wd_handoff);
    *handoff = (wd_handoff){connection->socket, connection->held, connection->input_ended,
                            connection->world, connection->admission};
    connection->held = (wd_buffer){0};
    connection->admission = (wd_admission){0};
    leave_set(connection);
    reception->hand_off(reception->rules.context, handoff->world, handoff);
}

static void finish(wd_connection *connection, const char *code) {
    wd_channel_finish(&connection->socket.channel, code, &connection->socket.backlog);
    free_phase_state(connection);
    enter(connection, WD_DRAINING);
}

static void send_session_output(wd_connection *connection) {
    const wd_limits *limits = connection->set->limits;
    wd_bytes output = wd_session_take_output(connection->session);
    wd_socket_send(&connection->socket, output);
    /* Output this large pauses the session. Report it as sent later, even if it all went at once.
     */
    if (output.size >= WD_MIN(limits->output_soft_bytes, limits->player_output_soft_bytes)) {
        connection->reported_unsent_bytes = SIZE_MAX;
    }
    wd_buffer_reset(wd_session_output(connection->session), KEPT_OUTPUT_BYTES);
    if (wd_session_closing(connection->session)) {
        finish(connection, wd_session_closing_code(connection->session));
    }
}

/* A peer that has said nothing yet is most likely a program about to speak MessagePack. */
static bool speaks_rpc(const wd_channel *channel) {
    return channel->protocol == WD_PROTOCOL_RPC || channel->protocol == WD_PROTOCOL_WEBSOCKET ||
           (channel->protocol == WD_PROTOCOL_UNKNOWN && !wd_channel_negotiating(channel));
}

static void begin_closing(wd_connection *connection, const char *code, const char *message) {
    if (connection->phase == WD_IN_SESSION) {
        if (!wd_session_closing(connection->session)) {
            wd_session_close(connection->session, code, message);
        }
        send_session_output(connection);
    } else if (connection->phase < WD_IN_SESSION) {
        wd_buffer *notice = &connection->set->replies;
        notice->size = 0;
        if (speaks_rpc(&connection->socket.channel)) {
            wd_pack_closing(notice, code, message);
        }
        wd_socket_send(&connection->socket, wd_buffer_bytes(notice));
        finish(connection, code);
    }
}

static void deliver(wd_connection *connection, wd_bytes payload) {
    if (connection->phase == WD_IN_SESSION) {
        wd_hosted_touch(connection->world);
        if (payload.size) {
            wd_session_receive(connection->session, payload);
        }
        if (connection->input_ended) {
            wd_session_end_input(connection->session);
        }
    } else {
        wd_buffer_append(&connection->held, payload.data, payload.size);
        advance_greeting(connection);
    }
}

/* False if nothing came. */
static bool receive(wd_connection *connection) {
    wd_socket *socket = &connection->socket;
    wd_bytes input = wd_socket_read(
        socket, wd_buffer_reserve(&connection->set->received, READ_BYTES), READ_BYTES);
    if (connection->phase > WD_IN_SESSION || connection->input_ended) {
        connection->discarded = true;
        return input.size > 0;
    }
    if (input.size) {
        connection->heard_ns = wd_clock_monotonic_ns();
        connection->pinged_ns = 0;
    }
    connection->counts_to_skip = 0;
    wd_bytes payload = {0};
    wd_error error;
    bool sound = input.size == 0 ||
                 wd_channel_receive(&socket->channel, input, &payload, &socket->backlog, &error);
    connection->input_ended = sound && (socket->read_to_end || socket->channel.ended);
    deliver(connection, payload);
    if (!sound) {
        if (is_greeting(connection->phase) && socket->channel.protocol == WD_PROTOCOL_HTTP) {
            wd_buffer *reply = &connection->set->replies;
            reply->size = 0;
            wd_http_reply(reply, &(wd_http_request){0}, 400, error.message);
            wd_socket_send(socket, wd_buffer_bytes(reply));
        }
        begin_closing(connection, wd_code_name(error.code), error.message);
    }
    return input.size > 0;
}

static bool wants_input(const wd_connection *connection) {
    const wd_socket *socket = &connection->socket;
    if (socket->read_to_end) {
        return false;
    }
    switch (connection->phase) {
    case WD_GREETING:
    case WD_IDLE: return !socket->full && !connection->responding;
    case WD_IN_SESSION:
        /* The engine does not know that a ping is answered, too. */
        return wd_session_wants_input(connection->session) &&
               wd_socket_unsent_bytes(socket) <= connection->set->limits->output_soft_bytes;
    case WD_DRAINING:
    case WD_LINGERING: return true;
    default: return false;
    }
}

/* What a peer sent before it vanished still takes effect. */
static void read_remaining_input(wd_connection *connection) {
    for (int i = 0; i < MOST_LAST_READS && connection->phase <= WD_IN_SESSION; i++) {
        if (!receive(connection)) {
            return;
        }
    }
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    wd_connection *connection = poll->data;
    connection->socket.broken |= status < 0;
    if (events & UV_WRITABLE) {
        wd_socket_resume(&connection->socket);
    }
    if (events & UV_READABLE) {
        receive(connection);
    } else if (is_greeting(connection->phase) && !connection->socket.broken) {
        advance_greeting(connection);
    }
    settle(connection);
}

static void report_unsent(wd_connection *connection) {
    size_t unsent_bytes = wd_socket_unsent_bytes(&connection->socket);
    if (connection->session && unsent_bytes != connection->reported_unsent_bytes) {
        connection->reported_unsent_bytes = unsent_bytes;
        wd_hosted_touch(connection->world);
        wd_session_set_unsent(connection->session, unsent_bytes);
    }
}

/* Asking the engine walks the subscriptions, which costs too much to do for every small client
 * every tick. */
static void count_buffers(wd_connection *connection) {
    bool small =
        connection->counted_bytes < KEPT_OUTPUT_BYTES && !connection->socket.backlog.capacity;
    if (small && connection->counts_to_skip > 0) {
        connection->counts_to_skip--;
        return;
    }
    connection->counts_to_skip = SKIPPED_COUNTS;
    size_t bytes = connection->held.capacity + connection->socket.backlog.capacity +
                   (connection->session ? wd_session_buffer_bytes(connection->session) : 0);
    wd_connection_set *set = connection->set;
    if (bytes > set->largest_bytes) {
        set->largest_bytes = bytes;
    }
    if (bytes != connection->counted_bytes) {
        set_counted_bytes(connection, bytes);
    }
}

static void watch(wd_connection *connection) {
    int events = (wants_input(connection) ? UV_READABLE : 0) |
                 (connection->socket.full || connection->responding ? UV_WRITABLE : 0);
    if (events != connection->events) {
        connection->events = events;
        WD_CHECK(uv_poll_start(&connection->poll, events, on_poll) == 0);
        arm_timer(connection);
    }
}

/* Once after each event, whatever was done. */
static void settle(wd_connection *connection) {
    wd_socket *socket = &connection->socket;
    if (connection->phase == WD_CLOSED) {
        return;
    }
    wd_socket_flush(socket);
    if (connection->phase == WD_DRAINING && socket->backlog.size == 0) {
        wd_socket_end_output(socket);
        enter(connection, WD_LINGERING);
    }
    bool is_over = socket->broken || (connection->phase == WD_LINGERING && socket->read_to_end);
    if (is_over) {
        read_remaining_input(connection);
    }
    if (connection->phase == WD_WAITING && connection->set->reception) {
        hand_off(connection);
    } else if (is_over) {
        wd_connection_drop(connection);
    } else {
        report_unsent(connection);
        count_buffers(connection);
        watch(connection);
    }
}

/* ---- Before a session: HTTP, the lobby, and waiting for the world ---- */

static void open_session(wd_connection *connection) {
    const wd_admission *admission = &connection->admission;
    wd_credentials credentials;
    if (admission->token.subject) {
        credentials = (wd_credentials){
            .identity = wd_bytes_of(admission->token.subject),
            .role = admission->token.role,
            .claims = wd_buffer_bytes(&admission->claims),
            .token = admission->guest_token,
        };
    }
    if (admission->token.subject && admission->token.role != WD_PLAYER) {
        connection->expires_unix_seconds = admission->token.expires_unix_seconds;
        connection->key = admission->token.key;
    }
    connection->session = wd_hosted_open_session(connection->world, connection,
                                                 admission->token.subject ? &credentials : NULL);
    wd_session_name_nodes(connection->session, wd_buffer_bytes(&admission->nodes));
    wd_session_note_connections(connection->session, connection->set->totals->count);
    wd_admission_free(&connection->admission);
    enter(connection, WD_IN_SESSION);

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
        begin_closing(connection, "shutdown", error.message);
    } else if (error.code != WD_OK) {
        wd_buffer *reply = &connection->set->replies;
        reply->size = 0;
        wd_lobby_refuse(wd_buffer_bytes(&connection->held), &error, reply);
        wd_socket_send(&connection->socket, wd_buffer_bytes(reply));
        begin_closing(connection, closing_code(error.code), error.message);
    }
}

static void send_answer(wd_connection *connection, const wd_host_call *call) {
    wd_bytes asked = {connection->held.data, connection->asked_bytes};
    wd_buffer *reply = &connection->set->replies;
    wd_message message;
    reply->size = 0;
    if (call->error.code != WD_OK) {
        wd_lobby_refuse(asked, &call->error, reply);
    } else if (wd_message_peek(asked, &message) && message.has_id) {
        wd_pack_result_head(reply, message.id);
        wd_pack_packed(reply, wd_buffer_bytes(&call->result));
    }
    wd_buffer_consume(&connection->held, asked.size);
    wd_socket_send(&connection->socket, wd_buffer_bytes(reply));
}

static void turn_away(wd_connection *connection, wd_host_call *call) {
    wd_connection_set *set = connection->set;
    set->replies.size = 0;
    bool stays = wd_lobby_turn_away(&connection->lobby, &set->reception->rules, &connection->held,
                                    connection->asked_bytes, wd_buffer_bytes(&call->result),
                                    &set->replies, &call->error);
    wd_socket_send(&connection->socket, wd_buffer_bytes(&set->replies));
    if (!stays) {
        begin_closing(connection, wd_code_name(call->error.code), call->error.message);
    }
}

/* A message whose world has been found here stays in the input, and is read again. */
static void on_answered(void *context, wd_host_call *call) {
    wd_connection *connection = context;
    if (connection->phase == WD_ASKING) {
        enter(connection, WD_GREETING);
        if (call->request.method != WD_METHOD_join) {
            send_answer(connection, call);
        } else if (call->error.code != WD_OK) {
            turn_away(connection, call);
        }
        advance_greeting(connection);
        settle(connection);
    }
    release(connection);
}

/* For a method that needs no world or, in a cluster, to find out where a world is. */
static void ask_host(wd_connection *connection, wd_lobby_outcome *outcome) {
    const wd_reception *reception = connection->set->reception;
    wd_host_request request = {
        .method = outcome->method,
        .bytes = wd_buffer_bytes(&outcome->args),
        .world = outcome->method == WD_METHOD_join ? (const char *)outcome->args.data : NULL};
    wd_host_call *call = wd_host_call_create(
        &request, (wd_completion){connection->set->mailbox, on_answered, connection});
    wd_buffer_free(&outcome->args);
    connection->asked_bytes = outcome->size_bytes;
    connection->references++;
    enter(connection, WD_ASKING);
    reception->ask(reception->rules.context, call);
}

static void advance_lobby(wd_connection *connection) {
    wd_connection_set *set = connection->set;
    if (connection->refusal) {
        begin_closing(connection, "overloaded", connection->refusal->message);
        return;
    }
    if (connection->socket.full && !connection->socket.broken) {
        return; /* it is not reading its answers */
    }
    const wd_lobby_rules *rules = &set->reception->rules;
    wd_lobby_outcome outcome;
    set->replies.size = 0;
    wd_lobby_step step = wd_lobby_read(&connection->lobby, rules, &connection->held,
                                       wd_clock_unix_seconds(), &set->replies, &outcome);
    wd_socket_send(&connection->socket, wd_buffer_bytes(&set->replies));
    if (step == WD_LOBBY_ENTER) {
        WD_CHECK(outcome.admission.token.subject || !rules->auth);
        connection->world = outcome.world;
        connection->admission = outcome.admission;
        wd_bytes nodes = set->reception->nodes(rules->context);
        wd_buffer_append(&connection->admission.nodes, nodes.data, nodes.size);
        enter(connection, WD_WAITING);
    } else if (step == WD_LOBBY_ASK || step == WD_LOBBY_LOCATE) {
        ask_host(connection, &outcome);
    } else if (step == WD_LOBBY_CLOSE) {
        begin_closing(connection, closing_code(outcome.error.code), outcome.error.message);
    } else if (step == WD_LOBBY_MORE && connection->input_ended && connection->held.size) {
        begin_closing(connection, "bad_request", "the input ended inside a message");
    } else if (step == WD_LOBBY_MORE && connection->input_ended) {
        finish(connection, "");
    }
}

static void upgrade(wd_connection *connection) {
    wd_socket *socket = &connection->socket;
    wd_exchange_destroy(connection->exchange);
    connection->exchange = NULL;
    enter(connection, WD_GREETING); /* the time to join begins now */

    wd_bytes payload;
    wd_error error;
    bool sound = wd_channel_upgrade(&socket->channel, wd_buffer_bytes(&connection->held), &payload,
                                    &socket->backlog, &error);
    wd_buffer_free(&connection->held);
    wd_buffer_append(&connection->held, payload.data, payload.size);
    connection->input_ended |= socket->channel.ended;
    advance_lobby(connection);
    if (!sound) {
        begin_closing(connection, wd_code_name(error.code), error.message);
    }
}

/* The clock restarts only when the phase changes, so a trickle of bytes gains no time. */
static void await_request(wd_connection *connection) {
    wd_phase phase = wd_exchange_is_idle(connection->exchange) ? WD_IDLE : WD_GREETING;
    wd_buffer_free(&connection->held);
    if (phase != connection->phase) {
        enter(connection, phase);
    }
    arm_timer(connection);
}

/* One request, or one piece of a file, for each turn of the loop, so that no download holds a tick
 * up. */
static void advance_http(wd_connection *connection) {
    wd_connection_set *set = connection->set;
    if (connection->socket.full) {
        return;
    }
    if (!connection->exchange) {
        const char *refusal = connection->refusal ? connection->refusal->message : NULL;
        connection->exchange = wd_exchange_create(&set->reception->site, refusal);
    }
    set->replies.size = 0;
    wd_exchange_step step =
        wd_exchange_advance(connection->exchange, &connection->held, &set->replies);
    wd_socket_send(&connection->socket, wd_buffer_bytes(&set->replies));
    if (connection->responding) {
        connection->phase_began_ns = wd_clock_monotonic_ns(); /* the next request's time begins */
    }
    connection->responding = step == WD_EXCHANGE_SEND;
    if (step == WD_EXCHANGE_UPGRADE) {
        upgrade(connection);
    } else if (step == WD_EXCHANGE_CLOSE || (step == WD_EXCHANGE_MORE && connection->input_ended)) {
        finish(connection, "");
    } else if (step == WD_EXCHANGE_MORE) {
        await_request(connection);
    } else if (connection->phase == WD_IDLE) {
        enter(connection, WD_GREETING);
    }
}

/* Does what can be done with the input that is held. */
static void advance_greeting(wd_connection *connection) {
    if (connection->phase == WD_WAITING && !connection->set->reception) {
        try_world(connection);
        return;
    }
    if (connection->phase != WD_GREETING && connection->phase != WD_IDLE) {
        return;
    }
    switch (connection->socket.channel.protocol) {
    case WD_PROTOCOL_HTTP: advance_http(connection); break;
    case WD_PROTOCOL_RPC:
    case WD_PROTOCOL_WEBSOCKET: advance_lobby(connection); break;
    default:
        if (connection->input_ended) {
            finish(connection, "");
        }
    }
}

/* ---- Deadlines. The timer may fire early, so each cause is checked anew. ---- */

static bool is_handshaking(const wd_connection *connection) {
    const wd_channel *channel = &connection->socket.channel;
    return !connection->responding &&
           (connection->set->reception->rules.auth || channel->protocol == WD_PROTOCOL_HTTP ||
            wd_channel_negotiating(channel));
}

static uint64_t phase_deadline_ns(const wd_connection *connection) {
    uint64_t began_ns = connection->phase_began_ns;
    uint64_t handshake_ns = began_ns + connection->set->limits->handshake_seconds * WD_SECOND_NS;
    if (connection->refusal) {
        return began_ns + REFUSAL_NS;
    }
    switch (connection->phase) {
    case WD_GREETING: return is_handshaking(connection) ? handshake_ns : WD_NEVER;
    case WD_IDLE: return began_ns + connection->set->limits->http_idle_seconds * WD_SECOND_NS;
    case WD_WAITING: return handshake_ns;
    case WD_LINGERING: return began_ns + LINGER_NS;
    default: return WD_NEVER;
    }
}

static uint64_t stall_deadline_ns(const wd_connection *connection) {
    uint64_t limit_ns = connection->set->limits->write_stall_seconds * WD_SECOND_NS;
    return connection->socket.full ? connection->socket.progress_ns + limit_ns : WD_NEVER;
}

/* Behind a proxy, TCP's keepalive reaches only the proxy, so a quiet WebSocket is pinged. That also
 * keeps the proxy from closing it. This is when to ping, or after a ping when to give up. */
static uint64_t silence_deadline_ns(const wd_connection *connection) {
    if (!connection->socket.channel.websocket || connection->input_ended ||
        connection->phase > WD_IN_SESSION) {
        return WD_NEVER;
    }
    uint64_t limit_ns = connection->set->limits->dead_peer_seconds * WD_SECOND_NS;
    uint64_t quiet_ns = limit_ns / PINGS_IN_A_DEAD_PEER_LIMIT;
    return connection->pinged_ns ? connection->pinged_ns + limit_ns - quiet_ns
                                 : connection->heard_ns + quiet_ns;
}

/* A pong may be there unread, or the ping may still be behind output that the peer is reading. */
static bool may_be_alive(const wd_connection *connection) {
    return wd_socket_has_unread_input(&connection->socket) ||
           connection->socket.resumed_ns > connection->pinged_ns;
}

static void ping_or_give_up(wd_connection *connection, uint64_t now_ns) {
    if (connection->pinged_ns && !may_be_alive(connection)) {
        wd_error why;
        wd_fail_limit(&why, WD_CONNECTION_LOST, "dead_peer_seconds", "no pong within %" PRIu64 " s",
                      connection->set->limits->dead_peer_seconds);
        begin_closing(connection, wd_code_name(why.code), why.message);
    } else {
        wd_channel_ping(&connection->socket.channel, &connection->socket.backlog);
        connection->pinged_ns = now_ns;
    }
}

static void end_phase(wd_connection *connection) {
    wd_error why;
    if (connection->phase > WD_IN_SESSION) {
        wd_connection_drop(connection);
    } else if (connection->phase == WD_IDLE) {
        finish(connection, "");
    } else if (connection->refusal) {
        begin_closing(connection, "overloaded", connection->refusal->message);
    } else if (connection->phase == WD_WAITING) {
        begin_closing(connection, "reopening", "the world is still reopening");
    } else {
        wd_fail_limit(&why, WD_UNAUTHENTICATED, "handshake_seconds", "no join within %" PRIu64 " s",
                      connection->set->limits->handshake_seconds);
        begin_closing(connection, wd_code_name(why.code), why.message);
    }
}

static bool has_expiry(const wd_connection *connection) {
    return connection->session && connection->expires_unix_seconds > 0;
}

static void on_timer(uv_timer_t *timer) {
    wd_connection *connection = timer->data;
    wd_now now = wd_clock_now();
    connection->timer_ns = WD_NEVER;
    if (now.monotonic_ns >= stall_deadline_ns(connection) ||
        wd_socket_peer_is_dead(&connection->socket, connection->set->limits->dead_peer_seconds)) {
        wd_connection_drop(connection);
    } else if (now.monotonic_ns >= phase_deadline_ns(connection)) {
        end_phase(connection);
    } else if (has_expiry(connection) && now.unix_seconds >= connection->expires_unix_seconds) {
        begin_closing(connection, "unauthenticated", "the token has expired");
    } else if (has_expiry(connection) && wd_key_is_withdrawn(connection->key)) {
        begin_closing(connection, "unauthenticated", "the token's key has been removed");
    } else if (now.monotonic_ns >= silence_deadline_ns(connection)) {
        ping_or_give_up(connection, now.monotonic_ns);
    }
    settle(connection);
    arm_timer(connection);
}

/* Makes sure that the timer fires no later than the next deadline. */
static void arm_timer(wd_connection *connection) {
    if (connection->phase == WD_CLOSED) {
        return;
    }
    wd_now now = wd_clock_now();
    double wait_seconds =
        (double)connection->set->limits->dead_peer_seconds / AUDITS_IN_A_DEAD_PEER_LIMIT;
    if (has_expiry(connection)) {
        wait_seconds = WD_MIN(wait_seconds, connection->expires_unix_seconds - now.unix_seconds);
    }
    uint64_t next_ns = now.monotonic_ns + (uint64_t)(WD_MAX(wait_seconds, 0) * 1e9);
    next_ns = WD_MIN(next_ns, phase_deadline_ns(connection));
    next_ns = WD_MIN(next_ns, stall_deadline_ns(connection));
    next_ns = WD_MIN(next_ns, silence_deadline_ns(connection));
    if (next_ns < connection->timer_ns) {
        uint64_t wait_ns = next_ns - WD_MIN(next_ns, now.monotonic_ns);
        connection->timer_ns = next_ns;
        uv_timer_start(&connection->timer, on_timer, wait_ns / MILLISECOND_NS + 1, 0);
    }
}

/* ---- What others ask ---- */

/* NULL, with the socket closed, if the loop cannot watch it. */
static wd_connection *join_set(wd_connection_set *set, wd_socket socket) {
    wd_connection *connection = WD_NEW(wd_connection);
    if (uv_poll_init(set->loop, &connection->poll, socket.descriptor) != 0) {
        wd_socket_close(&socket);
        set->totals->count--;
        free(connection);
        return NULL;
    }
    uv_timer_init(set->loop, &connection->timer);
    connection->poll.data = connection->timer.data = connection;
    connection->references = 2;
    connection->set = set;
    connection->phase = WD_CLOSED;
    connection->timer_ns = WD_NEVER;
    connection->heard_ns = wd_clock_monotonic_ns();
    connection->socket = socket;
    connection->socket.channel.scratch = &set->scratch;
    LIST_INSERT_HEAD(&set->all, connection, in_set);
    set->count++;
    return connection;
}

void wd_connection_arrive(wd_connection_set *set, wd_handoff *handoff) {
    wd_connection *connection = join_set(set, handoff->socket);
    if (connection) {
        connection->held = handoff->held;
        connection->input_ended = handoff->input_ended;
        connection->world = handoff->world;
        connection->admission = handoff->admission;
        enter(connection, WD_WAITING);
        wd_connection_retry_world(connection);
    } else {
        wd_buffer_free(&handoff->held);
        wd_admission_free(&handoff->admission);
    }
    free(handoff);
}

void wd_connection_open(wd_connection_set *set, int descriptor, const wd_error *refusal) {
    wd_channel channel = {.identity = set->reception->identity};
    set->totals->count++;
    wd_connection *connection =
        join_set(set, wd_socket_open(descriptor, channel, set->limits->dead_peer_seconds));
    if (!connection) {
        return;
    }
    if (refusal) {
        connection->refusal = WD_NEW(wd_error);
        *connection->refusal = *refusal;
        set->refused_count++;
    }
    enter(connection, WD_GREETING);
    watch(connection);
}

void wd_connection_serve(wd_connection *connection) {
    send_session_output(connection);
    settle(connection);
}

void wd_connection_retry_world(wd_connection *connection) {
    if (connection->phase == WD_WAITING) {
        advance_greeting(connection);
        settle(connection);
    }
}

void wd_connection_close(wd_connection *connection, const char *code, const char *message) {
    begin_closing(connection, code, message);
    settle(connection);
}

wd_connection *wd_connection_next(const wd_connection *connection) {
    return LIST_NEXT(connection, in_set);
}

wd_connection *wd_connection_next_waiting(const wd_connection *connection) {
    return LIST_NEXT(connection, in_waiting);
}

size_t wd_connection_buffer_bytes(const wd_connection *connection) {
    return connection->counted_bytes;
}

bool wd_connection_is_a_players(const wd_connection *connection) {
    return connection->counts_as_a_players;
}

bool wd_connection_is_spent(wd_connection *connection) {
    bool quiet = !connection->discarded;
    connection->discarded = false;
    return quiet && connection->phase == WD_LINGERING &&
           wd_socket_is_delivered(&connection->socket);
}
