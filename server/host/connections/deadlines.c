/* Everything that ends a connection by time. Its timer may fire early: each cause is checked anew.
 */
#include "clock.h"
#include "connections/connection_state.h"

#define MILLISECOND_NS UINT64_C(1000000)
#define LINGER_NS (5 * WD_SECOND_NS)

/* How long a peer that is being turned away has to show which protocol to say that in. */
#define REFUSAL_NS (500 * MILLISECOND_NS)

enum { AUDITS_IN_A_DEAD_PEER_LIMIT = 6, PINGS_IN_A_DEAD_PEER_LIMIT = 3 };

static bool is_handshaking(const wd_connection *connection) {
    const wd_channel *channel = &connection->link.channel;
    return !connection->responding &&
           (connection->crowd->reception->rules.auth || channel->protocol == WD_PROTOCOL_HTTP ||
            wd_channel_negotiating(channel));
}

static uint64_t phase_deadline_ns(const wd_connection *connection) {
    uint64_t began_ns = connection->phase_began_ns;
    uint64_t handshake_ns = began_ns + connection->crowd->limits->handshake_seconds * WD_SECOND_NS;
    if (connection->refusal) {
        return began_ns + REFUSAL_NS;
    }
    switch (connection->phase) {
    case WD_GREETING: return is_handshaking(connection) ? handshake_ns : WD_NEVER;
    case WD_IDLE: return began_ns + connection->crowd->limits->http_idle_seconds * WD_SECOND_NS;
    case WD_WAITING: return handshake_ns;
    case WD_LINGERING: return began_ns + LINGER_NS;
    default: return WD_NEVER;
    }
}

static uint64_t stall_deadline_ns(const wd_connection *connection) {
    uint64_t limit_ns = connection->crowd->limits->write_stall_seconds * WD_SECOND_NS;
    return connection->link.full ? connection->link.progress_ns + limit_ns : WD_NEVER;
}

/* Behind a proxy, TCP's keepalive reaches only the proxy, so a quiet WebSocket is pinged. That also
 * keeps the proxy from closing it. This is when to ping, or after a ping when to give up. */
static uint64_t silence_deadline_ns(const wd_connection *connection) {
    if (!connection->link.channel.websocket || connection->input_ended ||
        connection->phase > WD_IN_SESSION) {
        return WD_NEVER;
    }
    uint64_t limit_ns = connection->crowd->limits->dead_peer_seconds * WD_SECOND_NS;
    uint64_t quiet_ns = limit_ns / PINGS_IN_A_DEAD_PEER_LIMIT;
    return connection->pinged_ns ? connection->pinged_ns + limit_ns - quiet_ns
                                 : connection->heard_ns + quiet_ns;
}

/* A pong may be there unread, or the ping may still be behind output that the peer is reading. */
static bool may_be_alive(const wd_connection *connection) {
    return wd_link_has_unread_input(&connection->link) ||
           connection->link.resumed_ns > connection->pinged_ns;
}

static void break_silence(wd_connection *connection, uint64_t now_ns) {
    if (connection->pinged_ns && !may_be_alive(connection)) {
        wd_error why;
        wd_fail_limit(&why, WD_CONNECTION_LOST, "dead_peer_seconds", "no pong within %" PRIu64 " s",
                      connection->crowd->limits->dead_peer_seconds);
        wd_connection_begin_closing(connection, wd_code_name(why.code), why.message);
    } else {
        wd_channel_ping(&connection->link.channel, &connection->link.backlog);
        connection->pinged_ns = now_ns;
    }
}

static void end_phase(wd_connection *connection) {
    wd_error why;
    if (connection->phase > WD_IN_SESSION) {
        wd_connection_drop(connection);
    } else if (connection->phase == WD_IDLE) {
        wd_connection_finish(connection, "");
    } else if (connection->refusal) {
        wd_connection_begin_closing(connection, "overloaded", connection->refusal->message);
    } else if (connection->phase == WD_WAITING) {
        wd_connection_begin_closing(connection, "reopening", "the world is still reopening");
    } else {
        wd_fail_limit(&why, WD_UNAUTHENTICATED, "handshake_seconds", "no join within %" PRIu64 " s",
                      connection->crowd->limits->handshake_seconds);
        wd_connection_begin_closing(connection, wd_code_name(why.code), why.message);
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
        wd_link_peer_is_dead(&connection->link, connection->crowd->limits->dead_peer_seconds)) {
        wd_connection_drop(connection);
    } else if (now.monotonic_ns >= phase_deadline_ns(connection)) {
        end_phase(connection);
    } else if (has_expiry(connection) && now.unix_seconds >= connection->expires_unix_seconds) {
        wd_connection_begin_closing(connection, "unauthenticated", "the token has expired");
    } else if (has_expiry(connection) && wd_key_is_withdrawn(connection->key)) {
        wd_connection_begin_closing(connection, "unauthenticated",
                                    "the token's key has been removed");
    } else if (now.monotonic_ns >= silence_deadline_ns(connection)) {
        break_silence(connection, now.monotonic_ns);
    }
    wd_connection_settle(connection);
    wd_deadlines_arm(connection);
}

void wd_deadlines_arm(wd_connection *connection) {
    if (connection->phase == WD_CLOSED) {
        return;
    }
    wd_now now = wd_clock_now();
    double wait_seconds =
        (double)connection->crowd->limits->dead_peer_seconds / AUDITS_IN_A_DEAD_PEER_LIMIT;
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
