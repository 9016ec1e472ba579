/* The methods join and clients. */
#include "rpc/identities.h"
#include "rpc/request.h"

bool wd_join_is_a_players(const wd_session *session, const msgpack_object *args) {
    const msgpack_object *options = args->via.array.size == 2 ? &args->via.array.ptr[1] : NULL,
                         *role = wd_object_get(options, "role");
    if (session->in_world || session->has_credentials) {
        return !session->in_world && session->role == WD_PLAYER;
    }
    return role ? wd_object_equals_text(role, "player")
                : wd_object_get(options, "identity") != NULL;
}

/* Without auth a developer may act as anyone. */
static bool read_claim(wd_request *request, wd_bytes *identity, wd_role *role) {
    wd_call *call = &request->call;
    const msgpack_object *given = wd_call_option(call, "identity"),
                         *given_role = wd_call_option(call, "role");
    if (request->session->has_credentials) {
        return (!given && !given_role) ||
               wd_fail(call->error, WD_FORBIDDEN,
                       "with auth on, the token gives the identity and the role");
    }
    unsigned chosen = given ? WD_PLAYER : WD_ADMIN;
    if ((given && !wd_call_name(call, given, "identity", identity)) ||
        !wd_call_choice(call, given_role, "role", "admin viewer service player", &chosen)) {
        return false;
    }
    *role = chosen;
    if (given && *(const char *)identity->data == '@') {
        return wd_fail(call->error, WD_BAD_REQUEST, "an identity cannot begin with @");
    }
    return given || *role != WD_PLAYER ||
           wd_fail(call->error, WD_BAD_REQUEST, "a player needs an identity");
}

/* Past half of the daemon's connections a player gets two, so that one whose link has died can come
 * back. The last eighth is closed to guests, and the last sixteenth to all players. */
static bool leaves_connections(wd_request *request, size_t own) {
    uint64_t limit = request->call.state->limits.connections, used = request->session->connections;
    bool is_guest = request->session->token.size > 0;
    return (used <= limit - limit / (is_guest ? 8 : 16) && (used <= limit / 2 || own <= 2)) ||
           wd_fail_limit(request->call.error, WD_OVERLOADED, "connections",
                         "the daemon keeps the rest of its %" PRIu64 " connections for others",
                         limit);
}

static bool welcome(wd_request *request) {
    wd_call *call = &request->call;
    const wd_session *session = request->session;
    /* Closed connections whose requests have yet to run count by half, since those take memory. */
    size_t connections = WD_MAX(wd_identity_count_playing(session, true),
                                wd_identity_count_playing(session, false) / 2);
    return WD_WITHIN(&call->state->limits, player_connections, connections, WD_OVERLOADED,
                     "the number of a player's connections", call->error) &&
           leaves_connections(request, connections) &&
           wd_players_welcome(request->rpc->runtime, call, session->person,
                              wd_buffer_bytes(&session->claims));
}

static void pack_identity(wd_buffer *out, const wd_session *session) {
    wd_pack_key(out, "identity");
    session->identity.size ? wd_pack_str(out, wd_buffer_bytes(&session->identity))
                           : wd_pack_nil(out);
    wd_pack_text(wd_pack_key(out, "role"), wd_role_name(session->role));
}

static void pack_greeting(wd_buffer *out, const wd_session *session) {
    const wd_rpc *rpc = session->rpc;
    wd_pack_map(out, 7U + (session->token.size > 0) + (session->nodes.size > 0));
    wd_pack_uint(wd_pack_key(out, "protocol"), WD_PROTOCOL_VERSION);
    wd_pack_text(wd_pack_key(out, "world"), rpc->state->name);
    wd_pack_uint(wd_pack_key(out, "epoch"), rpc->state->epoch);
    wd_pack_uint(wd_pack_key(out, "tick"), rpc->state->moment.tick);
    wd_pack_uint(wd_pack_key(out, "tick_rate"), rpc->state->clock.rate_hz);
    pack_identity(out, session);
    if (session->nodes.size) {
        wd_pack_packed(wd_pack_key(out, "nodes"), wd_buffer_bytes(&session->nodes));
    }
    if (session->token.size) {
        wd_pack_str(wd_pack_key(out, "token"), wd_buffer_bytes(&session->token));
    }
}

/* The session is in the world before the hooks run, so that it gets the events that they emit. */
static bool enter(wd_request *request, wd_bytes identity, wd_role role) {
    wd_session *session = request->session;
    wd_role earlier_role = session->role;
    session->role = role;
    session->in_world = true;
    if (identity.size) {
        wd_identity_add(session, identity);
    }
    if (role == WD_PLAYER && session->person && !welcome(request)) {
        wd_identity_remove(session);
        session->role = earlier_role;
        return session->in_world = false;
    }
    if (!session->has_credentials) {
        wd_buffer_append(&session->identity, identity.data, identity.size);
    }
    return true;
}

bool wd_method_join(wd_request *request) {
    wd_call *call = &request->call;
    wd_session *session = request->session;
    wd_bytes world = wd_bytes_of(call->state->name), identity = wd_buffer_bytes(&session->identity);
    wd_role role = session->role;
    unsigned ack = 0;
    if (session->in_world) {
        return wd_fail(call->error, WD_CONFLICT,
                       "join comes at most once, and before any method that needs a world");
    }
    /* If this join fails, the requests behind it must not run as an admin's. */
    session->must_join |= wd_call_option(call, "identity") || wd_call_option(call, "role");
    if (!wd_call_text(call, wd_call_arg(call, 0), "the world", &world) ||
        !wd_call_choice(call, wd_call_option(call, "ack"), "ack", "durable applied", &ack) ||
        !read_claim(request, &identity, &role)) {
        return false;
    }
    if (!wd_bytes_equal(world, wd_bytes_of(call->state->name))) {
        return wd_fail(call->error, WD_NOT_FOUND,
                       "this connection's first join was to %s: connect again to join '%.*s'",
                       call->state->name, WD_SHOW(world));
    }
    if (!enter(request, identity, role)) {
        return false;
    }
    session->ack_applied = ack == 1;
    pack_greeting(call->out, session);
    return true;
}

static int compare_sessions(const void *a, const void *b) {
    uint64_t x = (*(wd_session *const *)a)->id, y = (*(wd_session *const *)b)->id;
    return (x > y) - (x < y);
}

bool wd_method_clients(wd_request *request) {
    const wd_sessions *all = &request->rpc->sessions;
    wd_session **sorted =
        wd_arena_copy(&request->call.state->scratch, all->items, all->count * sizeof(wd_session *));
    wd_sort(sorted, all->count, sizeof(wd_session *), compare_sessions);
    wd_buffer *out = request->call.out;
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (wd_session_is_listening(sorted[i])) {
            wd_pack_map(out, 5);
            wd_pack_uint(wd_pack_key(out, "id"), sorted[i]->id);
            pack_identity(out, sorted[i]);
            wd_pack_uint(wd_pack_key(out, "subscriptions"),
                         sorted[i]->subscriber.subscriptions.count);
            wd_pack_uint(wd_pack_key(out, "unsent_bytes"), sorted[i]->subscriber.unsent_bytes);
            count++;
        }
    }
    wd_pack_close_array(out, head, count);
    return true;
}
