#include "clock.h"
#include "connections/connection_state.h"
#include "protocol/message.h"
#include "wire/http.h"

enum {
    READ_BYTES = 256 * 1024, /* from one connection in one round */
    KEPT_OUTPUT_BYTES = 64 * 1024,
    MOST_LAST_READS = 64,
    SKIPPED_COUNTS = 15,
};

struct wd_traveller {
    wd_link link;
    wd_buffer held;
    bool input_ended;
    wd_hosted *world;
    wd_pass pass;
};

static bool is_greeting(wd_phase phase) {
    return phase == WD_GREETING || phase == WD_IDLE;
}

void wd_connection_enter(wd_connection *connection, wd_phase phase) {
    wd_crowd *crowd = connection->crowd;
    crowd->greeting_count += is_greeting(phase) - is_greeting(connection->phase);
    if (connection->phase == WD_WAITING) {
        LIST_REMOVE(connection, in_waiting);
    } else if (connection->phase == WD_IDLE) {
        TAILQ_REMOVE(&crowd->idle, connection, in_idle);
    }
    if (phase == WD_WAITING) {
        LIST_INSERT_HEAD(&crowd->waiting, connection, in_waiting);
    } else if (phase == WD_IDLE) {
        TAILQ_INSERT_TAIL(&crowd->idle, connection, in_idle);
    }
    connection->phase = phase;
    connection->phase_began_ns = wd_clock_monotonic_ns();
    wd_deadlines_arm(connection);
}

static void let_go(wd_connection *connection) {
    if (connection->session) {
        wd_hosted_release_session(connection->world, connection->session);
        connection->session = NULL;
    }
    wd_pass_free(&connection->pass);
    wd_exchange_destroy(connection->exchange);
    connection->exchange = NULL;
    connection->responding = false;
    connection->counts_to_skip = 0;
    wd_buffer_free(&connection->held);
}

void wd_connection_unhold(wd_connection *connection) {
    if (--connection->holds == 0) {
        free(connection->refusal);
        free(connection);
    }
}

static void on_handle_closed(uv_handle_t *handle) {
    wd_connection_unhold(handle->data);
}

static void set_counted_bytes(wd_connection *connection, size_t bytes) {
    wd_crowds *together = connection->crowd->together;
    size_t players_bytes = connection->counts_as_a_players ? connection->counted_bytes : 0;
    connection->counts_as_a_players |=
        connection->session && wd_session_is_a_players(connection->session);
    together->players_buffer_bytes += (connection->counts_as_a_players ? bytes : 0) - players_bytes;
    together->buffer_bytes += bytes - connection->counted_bytes;
    connection->counted_bytes = bytes;
}

/* The link is left for the caller to close or to pass on. */
static void leave_crowd(wd_connection *connection) {
    wd_crowd *crowd = connection->crowd;
    let_go(connection);
    wd_connection_enter(connection, WD_CLOSED);
    LIST_REMOVE(connection, in_crowd);
    crowd->count--;
    crowd->refused_count -= connection->refusal != NULL;
    set_counted_bytes(connection, 0);
    uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
    uv_close((uv_handle_t *)&connection->timer, on_handle_closed);
}

void wd_connection_drop(wd_connection *connection) {
    if (connection->phase != WD_CLOSED) {
        leave_crowd(connection);
        connection->crowd->together->count--;
        wd_link_close(&connection->link);
    }
}

static void depart(wd_connection *connection) {
    const wd_reception *reception = connection->crowd->reception;
    wd_traveller *traveller = WD_NEW(wd_traveller);
    *traveller = (wd_traveller){connection->link, connection->held, connection->input_ended,
                                connection->world, connection->pass};
    connection->held = (wd_buffer){0};
    connection->pass = (wd_pass){0};
    leave_crowd(connection);
    reception->send_off(reception->rules.context, traveller->world, traveller);
}

void wd_connection_finish(wd_connection *connection, const char *code) {
    wd_channel_finish(&connection->link.channel, code, &connection->link.backlog);
    let_go(connection);
    wd_connection_enter(connection, WD_DRAINING);
}

static void send_session_output(wd_connection *connection) {
    const wd_limits *limits = connection->crowd->limits;
    wd_bytes output = wd_session_take_output(connection->session);
    wd_link_send(&connection->link, output);
    /* So much holds the session up. It must hear that it has gone, even if it all went at once. */
    if (output.size >= WD_MIN(limits->output_soft_bytes, limits->player_output_soft_bytes)) {
        connection->reported_unsent_bytes = SIZE_MAX;
    }
    wd_buffer_reset(wd_session_output(connection->session), KEPT_OUTPUT_BYTES);
    if (wd_session_closing(connection->session)) {
        wd_connection_finish(connection, wd_session_closing_code(connection->session));
    }
}

/* A peer that has said nothing yet is most likely a program about to speak MessagePack. */
static bool speaks_rpc(const wd_channel *channel) {
    return channel->protocol == WD_PROTOCOL_RPC || channel->protocol == WD_PROTOCOL_WEBSOCKET ||
           (channel->protocol == WD_PROTOCOL_UNKNOWN && !wd_channel_negotiating(channel));
}

void wd_connection_begin_closing(wd_connection *connection, const char *code, const char *message) {
    if (connection->phase == WD_IN_SESSION) {
        if (!wd_session_closing(connection->session)) {
            wd_session_close(connection->session, code, message);
        }
        send_session_output(connection);
    } else if (connection->phase < WD_IN_SESSION) {
        wd_buffer *notice = &connection->crowd->replies;
        notice->size = 0;
        if (speaks_rpc(&connection->link.channel)) {
            wd_pack_closing(notice, code, message);
        }
        wd_link_send(&connection->link, wd_buffer_bytes(notice));
        wd_connection_finish(connection, code);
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
        wd_greeting_advance(connection);
    }
}

/* False if nothing came. */
static bool receive(wd_connection *connection) {
    wd_link *link = &connection->link;
    wd_bytes input =
        wd_link_read(link, wd_buffer_reserve(&connection->crowd->received, READ_BYTES), READ_BYTES);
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
                 wd_channel_receive(&link->channel, input, &payload, &link->backlog, &error);
    connection->input_ended = sound && (link->read_to_end || link->channel.ended);
    deliver(connection, payload);
    if (!sound) {
        if (is_greeting(connection->phase) && link->channel.protocol == WD_PROTOCOL_HTTP) {
            wd_buffer *reply = &connection->crowd->replies;
            reply->size = 0;
            wd_http_reply(reply, &(wd_http_request){0}, 400, error.message);
            wd_link_send(link, wd_buffer_bytes(reply));
        }
        wd_connection_begin_closing(connection, wd_code_name(error.code), error.message);
    }
    return input.size > 0;
}

static bool wants_input(const wd_connection *connection) {
    const wd_link *link = &connection->link;
    if (link->read_to_end) {
        return false;
    }
    switch (connection->phase) {
    case WD_GREETING:
    case WD_IDLE: return !link->full && !connection->responding;
    case WD_IN_SESSION:
        /* The engine does not know that a ping is answered, too. */
        return wd_session_wants_input(connection->session) &&
               wd_link_unsent_bytes(link) <= connection->crowd->limits->output_soft_bytes;
    case WD_DRAINING:
    case WD_LINGERING: return true;
    default: return false;
    }
}

/* What a peer sent before it vanished still takes effect. */
static void read_last_words(wd_connection *connection) {
    for (int i = 0; i < MOST_LAST_READS && connection->phase <= WD_IN_SESSION; i++) {
        if (!receive(connection)) {
            return;
        }
    }
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    wd_connection *connection = poll->data;
    connection->link.broken |= status < 0;
    if (events & UV_WRITABLE) {
        wd_link_resume(&connection->link);
    }
    if (events & UV_READABLE) {
        receive(connection);
    } else if (is_greeting(connection->phase) && !connection->link.broken) {
        wd_greeting_advance(connection);
    }
    wd_connection_settle(connection);
}

static void report_unsent(wd_connection *connection) {
    size_t unsent_bytes = wd_link_unsent_bytes(&connection->link);
    if (connection->session && unsent_bytes != connection->reported_unsent_bytes) {
        connection->reported_unsent_bytes = unsent_bytes;
        wd_hosted_touch(connection->world);
        wd_session_set_unsent(connection->session, unsent_bytes);
    }
}

/* Asking the engine walks the subscriptions, too dear to do for every small client every tick. */
static void count_buffers(wd_connection *connection) {
    bool small =
        connection->counted_bytes < KEPT_OUTPUT_BYTES && !connection->link.backlog.capacity;
    if (small && connection->counts_to_skip > 0) {
        connection->counts_to_skip--;
        return;
    }
    connection->counts_to_skip = SKIPPED_COUNTS;
    size_t bytes = connection->held.capacity + connection->link.backlog.capacity +
                   (connection->session ? wd_session_buffer_bytes(connection->session) : 0);
    wd_crowd *crowd = connection->crowd;
    if (bytes > crowd->largest_bytes) {
        crowd->largest_bytes = bytes;
    }
    if (bytes != connection->counted_bytes) {
        set_counted_bytes(connection, bytes);
    }
}

static void watch(wd_connection *connection) {
    int events = (wants_input(connection) ? UV_READABLE : 0) |
                 (connection->link.full || connection->responding ? UV_WRITABLE : 0);
    if (events != connection->events) {
        connection->events = events;
        WD_CHECK(uv_poll_start(&connection->poll, events, on_poll) == 0);
        wd_deadlines_arm(connection);
    }
}

void wd_connection_settle(wd_connection *connection) {
    wd_link *link = &connection->link;
    if (connection->phase == WD_CLOSED) {
        return;
    }
    wd_link_flush(link);
    if (connection->phase == WD_DRAINING && link->backlog.size == 0) {
        wd_link_end_output(link);
        wd_connection_enter(connection, WD_LINGERING);
    }
    bool is_over = link->broken || (connection->phase == WD_LINGERING && link->read_to_end);
    if (is_over) {
        read_last_words(connection);
    }
    if (connection->phase == WD_WAITING && connection->crowd->reception) {
        depart(connection);
    } else if (is_over) {
        wd_connection_drop(connection);
    } else {
        report_unsent(connection);
        count_buffers(connection);
        watch(connection);
    }
}

/* NULL, with the link closed, if the loop cannot watch it. */
static wd_connection *join_crowd(wd_crowd *crowd, wd_link link) {
    wd_connection *connection = WD_NEW(wd_connection);
    if (uv_poll_init(crowd->loop, &connection->poll, link.descriptor) != 0) {
        wd_link_close(&link);
        crowd->together->count--;
        free(connection);
        return NULL;
    }
    uv_timer_init(crowd->loop, &connection->timer);
    connection->poll.data = connection->timer.data = connection;
    connection->holds = 2;
    connection->crowd = crowd;
    connection->phase = WD_CLOSED;
    connection->timer_ns = WD_NEVER;
    connection->heard_ns = wd_clock_monotonic_ns();
    connection->link = link;
    connection->link.channel.scratch = &crowd->scratch;
    LIST_INSERT_HEAD(&crowd->all, connection, in_crowd);
    crowd->count++;
    return connection;
}

void wd_connection_arrive(wd_crowd *crowd, wd_traveller *traveller) {
    wd_connection *connection = join_crowd(crowd, traveller->link);
    if (connection) {
        connection->held = traveller->held;
        connection->input_ended = traveller->input_ended;
        connection->world = traveller->world;
        connection->pass = traveller->pass;
        wd_connection_enter(connection, WD_WAITING);
        wd_connection_retry_world(connection);
    } else {
        wd_buffer_free(&traveller->held);
        wd_pass_free(&traveller->pass);
    }
    free(traveller);
}

void wd_connection_open(wd_crowd *crowd, int descriptor, const wd_error *refusal) {
    wd_channel channel = {.identity = crowd->reception->identity};
    crowd->together->count++;
    wd_connection *connection =
        join_crowd(crowd, wd_link_open(descriptor, channel, crowd->limits->dead_peer_seconds));
    if (!connection) {
        return;
    }
    if (refusal) {
        connection->refusal = WD_NEW(wd_error);
        *connection->refusal = *refusal;
        crowd->refused_count++;
    }
    wd_connection_enter(connection, WD_GREETING);
    watch(connection);
}

void wd_connection_serve(wd_connection *connection) {
    send_session_output(connection);
    wd_connection_settle(connection);
}

void wd_connection_retry_world(wd_connection *connection) {
    if (connection->phase == WD_WAITING) {
        wd_greeting_advance(connection);
        wd_connection_settle(connection);
    }
}

void wd_connection_close(wd_connection *connection, const char *code, const char *message) {
    wd_connection_begin_closing(connection, code, message);
    wd_connection_settle(connection);
}

wd_connection *wd_connection_next(const wd_connection *connection) {
    return LIST_NEXT(connection, in_crowd);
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
    return quiet && connection->phase == WD_LINGERING && wd_link_is_delivered(&connection->link);
}
