/* Joining and leaving. Presence is saved with the hooks' effects, so the two strictly alternate. */
#include "game/players.h"

#include "game/hooks.h"
#include "game/messages.h"
#include "methods/preparing.h"
#include "requests/call.h"
#include "requests/session.h"

static void free_player(wd_player *player) {
    wd_vector_free(&player->sessions);
    wd_map_free(&player->calls_whole_ns);
    wd_map_free(&player->deaths_seen);
    wd_viewer_free(&player->viewer);
    free(player);
}

/* Leaving and coming back must not clear a debt. */
static void forget_if_gone(wd_engine *engine, wd_player *player) {
    if (player && player->sessions.count == 0 && wd_player_owes_nothing(engine, player) &&
        !wd_records_get(&engine->state.records, WD_NAMESPACE_PRESENCE, player->viewer.identity)) {
        wd_names_put(&engine->players, player->viewer.identity, NULL);
        free_player(player);
    }
}

/* Looks for those who left in debt whenever the number of players has doubled. */
static void forget_paid_up(wd_engine *engine) {
    if (engine->players.count < 2 * engine->players_after_sweep) {
        return;
    }
    WD_VECTOR(wd_player *) all = {0};
    for (size_t i = 0; i < engine->players.capacity; i++) {
        if (engine->players.entries[i].value) {
            wd_vector_push(&all, engine->players.entries[i].value);
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        forget_if_gone(engine, all.items[i]);
    }
    wd_vector_free(&all);
    engine->players_after_sweep = engine->players.count;
}

static wd_player *find_or_make(wd_engine *engine, wd_bytes identity) {
    wd_player *player = wd_names_find(&engine->players, identity);
    if (!player) {
        forget_paid_up(engine);
        player = WD_NEW(wd_player);
        player->engine = engine;
        player->account = wd_account_open(engine);
        wd_viewer_init(&player->viewer, &engine->state, identity, wd_prepared_query_unpack);
        wd_names_put(&engine->players, player->viewer.identity, player);
    }
    return player;
}

void wd_players_free(wd_engine *engine) {
    for (size_t i = 0; i < engine->players.capacity; i++) {
        if (engine->players.entries[i].value) {
            free_player(engine->players.entries[i].value);
        }
    }
    wd_names_free(&engine->players);
}

/* One whose peer has gone still plays until the requests that it sent have run. */
static size_t count_playing(const wd_player *player, bool only_open) {
    size_t count = 0;
    for (size_t i = 0; i < player->sessions.count; i++) {
        const wd_session *session = player->sessions.items[i];
        bool has_ended = session->closing || (session->lists & WD_IN_ENDED);
        count += session->role == WD_PLAYER &&
                 (only_open ? wd_session_is_listening(session) : !has_ended);
    }
    return count;
}

static void begin_leaving(wd_engine *engine, const wd_entry *presence) {
    if (presence && presence->is.queue == WD_NOT_DUE) {
        wd_records_put(
            &engine->state.records,
            &(wd_entry_def){
                .space = WD_NAMESPACE_PRESENCE,
                .key = presence->is.key,
                .queue = WD_LEAVERS_BY_TIME,
                .due = wd_due_after(&engine->state, engine->game->leave_after_seconds, false)});
    }
}

void wd_players_note_end(const wd_session *session) {
    const wd_player *player = session->person;
    if (player && count_playing(player, false) == 0) {
        begin_leaving(session->engine,
                      wd_records_get(&session->engine->state.records, WD_NAMESPACE_PRESENCE,
                                     player->viewer.identity));
    }
}

void wd_players_disconnect(wd_session *session) {
    wd_player *player = session->person;
    if (!player) {
        return;
    }
    size_t at = 0;
    while (player->sessions.items[at] != session) {
        at++;
    }
    player->sessions.items[at] = player->sessions.items[--player->sessions.count];
    wd_players_note_end(session);
    session->person = NULL;
    forget_if_gone(session->engine, player);
}

void wd_players_open(wd_engine *engine) {
    wd_entries present = wd_records_list(&engine->state.records, WD_NAMESPACE_PRESENCE);
    for (size_t i = 0; i < present.count; i++) {
        begin_leaving(engine, present.items[i]);
    }
    wd_vector_free(&present);
}

/* Its hooks stand or fall together, so that a player has either left or not. */
bool wd_players_leave(wd_engine *engine, const wd_failure *leave) {
    wd_error error;
    wd_state_begin(&engine->state);
    bool ok = wd_hooks_run(engine, WD_ON_LEAVE, &(wd_hook_call){.identity = leave->name}, &error) ||
              error.code == WD_REJECTED;
    if (!wd_state_end(&engine->state, ok)) {
        wd_failure_note(&engine->state, leave, &error);
    }
    return ok;
}

void wd_players_see_off(wd_engine *engine) {
    wd_buffer identity = {0};
    uint64_t overruns = engine->state.counters.overruns;
    for (const wd_entry *entry; wd_state_may_overrun(&engine->state, overruns) &&
                                (entry = wd_records_due(&engine->state.records, WD_LEAVERS_BY_TIME,
                                                        engine->state.moment.time_seconds));
         identity.size = 0) {
        wd_buffer_append(&identity, entry->is.key.data, entry->is.key.size);
        wd_failure leave = {.kind = WD_FAILED_LEAVE, .name = wd_buffer_bytes(&identity)};
        wd_records_remove(&engine->state.records, WD_NAMESPACE_PRESENCE, leave.name);
        wd_players_leave(engine, &leave);
        forget_if_gone(engine, wd_names_find(&engine->players, leave.name));
    }
    wd_buffer_free(&identity);
}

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
static bool read_claim(wd_call *call, wd_bytes *identity, wd_role *role) {
    const msgpack_object *given = wd_call_option(call, "identity"),
                         *given_role = wd_call_option(call, "role");
    if (call->session->has_credentials) {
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

static bool ask_game(wd_call *call, wd_bytes identity) {
    wd_buffer args = {0}, payload = {0};
    const wd_buffer *claims = &call->session->claims;
    bool ok = wd_call_payload(call, wd_call_option(call, "args"), "args", &args);
    wd_pack_map(&payload, 2);
    wd_pack_packed(wd_pack_key(&payload, "args"), wd_buffer_bytes(&args));
    claims->size ? wd_pack_packed(wd_pack_key(&payload, "claims"), wd_buffer_bytes(claims))
                 : wd_pack_map(wd_pack_key(&payload, "claims"), 0);
    ok = ok &&
         wd_hooks_run(call->engine, WD_ON_CONNECT,
                      &(wd_hook_call){.identity = identity, .payload = wd_buffer_bytes(&payload)},
                      call->error);
    wd_buffer_free(&args);
    wd_buffer_free(&payload);
    return ok;
}

/* Past half of the daemon's connections a player gets two, so that one whose link has died can come
 * back. The last eighth is closed to guests, and the last sixteenth to all players. */
static bool leaves_connections(wd_call *call, size_t own) {
    uint64_t limit = call->state->limits.connections, used = call->session->connections;
    bool is_guest = call->session->token.size > 0;
    return (used <= limit - limit / (is_guest ? 8 : 16) && (used <= limit / 2 || own <= 2)) ||
           wd_fail_limit(call->error, WD_OVERLOADED, "connections",
                         "the daemon keeps the rest of its %" PRIu64 " connections for others",
                         limit);
}

static bool run_join_hooks(wd_call *call, wd_player *player, bool has_left) {
    wd_bytes identity = player->viewer.identity;
    uint64_t began_ns = wd_state_stopwatch_ns(call->state);
    bool ok = ask_game(call, identity) &&
              (!has_left || wd_hooks_run(call->engine, WD_ON_JOIN,
                                         &(wd_hook_call){.identity = identity}, call->error));
    wd_account_charge_join(call->engine, &player->account,
                           wd_state_stopwatch_ns(call->state) - began_ns);
    return ok;
}

static bool welcome(wd_call *call, wd_player *player) {
    wd_engine *engine = call->engine;
    const wd_entry *presence =
        wd_records_get(&engine->state.records, WD_NAMESPACE_PRESENCE, player->viewer.identity);
    /* A player whose `on_leave` failed has not left, and so does not join again. */
    bool has_left = !presence && !wd_failure_forget(&engine->state,
                                                    &(wd_failure){.kind = WD_FAILED_LEAVE,
                                                                  .name = player->viewer.identity});
    /* Closed ones whose requests have yet to run count by half, since those take memory. */
    size_t connections = WD_MAX(count_playing(player, true), count_playing(player, false) / 2);
    if (!WD_WITHIN(&engine->state.limits, player_connections, connections, WD_OVERLOADED,
                   "the number of a player's connections", call->error) ||
        !leaves_connections(call, connections) ||
        !wd_account_may_join(engine, &player->account, call->error) ||
        !run_join_hooks(call, player, has_left)) {
        return false;
    }
    if (!presence || presence->is.queue != WD_NOT_DUE) {
        wd_records_put(&engine->state.records, &(wd_entry_def){.space = WD_NAMESPACE_PRESENCE,
                                                               .key = player->viewer.identity});
    }
    return true;
}

static void pack_identity(wd_buffer *out, const wd_session *session) {
    wd_pack_key(out, "identity");
    session->identity.size ? wd_pack_str(out, wd_buffer_bytes(&session->identity))
                           : wd_pack_nil(out);
    wd_pack_text(wd_pack_key(out, "role"), wd_role_name(session->role));
}

static void pack_greeting(wd_buffer *out, const wd_session *session) {
    const wd_engine *engine = session->engine;
    wd_pack_map(out, 7U + (session->token.size > 0) + (session->nodes.size > 0));
    wd_pack_uint(wd_pack_key(out, "protocol"), WD_PROTOCOL_VERSION);
    wd_pack_text(wd_pack_key(out, "world"), engine->state.name);
    wd_pack_uint(wd_pack_key(out, "epoch"), engine->state.epoch);
    wd_pack_uint(wd_pack_key(out, "tick"), engine->state.moment.tick);
    wd_pack_uint(wd_pack_key(out, "tick_rate"), engine->state.clock.rate_hz);
    pack_identity(out, session);
    if (session->nodes.size) {
        wd_pack_packed(wd_pack_key(out, "nodes"), wd_buffer_bytes(&session->nodes));
    }
    if (session->token.size) {
        wd_pack_str(wd_pack_key(out, "token"), wd_buffer_bytes(&session->token));
    }
}

/* It is in the world before the hooks run, so that it gets the events that they emit. */
static bool enter(wd_call *call, wd_bytes identity, wd_role role) {
    wd_session *session = call->session;
    wd_role earlier_role = session->role;
    session->role = role;
    session->in_world = true;
    if (identity.size) {
        session->person = find_or_make(call->engine, identity);
        wd_vector_push(&session->person->sessions, session);
    }
    if (role == WD_PLAYER && session->person && !welcome(call, session->person)) {
        wd_players_disconnect(session);
        session->role = earlier_role;
        return session->in_world = false;
    }
    if (!session->has_credentials) {
        wd_buffer_append(&session->identity, identity.data, identity.size);
    }
    return true;
}

bool wd_method_join(wd_call *call) {
    wd_session *session = call->session;
    wd_bytes world = wd_bytes_of(call->state->name), identity = wd_buffer_bytes(&session->identity);
    wd_role role = session->role;
    unsigned ack = 0;
    if (session->in_world) {
        return wd_fail(call->error, WD_CONFLICT,
                       "join comes at most once, and before any method that needs a world");
    }
    /* What was sent behind a join that fails was not meant for an admin. */
    session->must_join |= wd_call_option(call, "identity") || wd_call_option(call, "role");
    if (!wd_call_text(call, wd_call_arg(call, 0), "the world", &world) ||
        !wd_call_choice(call, wd_call_option(call, "ack"), "ack", "durable applied", &ack) ||
        !read_claim(call, &identity, &role)) {
        return false;
    }
    if (!wd_bytes_equal(world, wd_bytes_of(call->state->name))) {
        return wd_fail(call->error, WD_NOT_FOUND,
                       "this connection's first join was to %s: connect again to join '%.*s'",
                       call->state->name, WD_SHOW(world));
    }
    if (!enter(call, identity, role)) {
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

bool wd_method_clients(wd_call *call) {
    const wd_sessions *all = &call->engine->sessions;
    wd_session **sorted =
        wd_arena_copy(&call->state->scratch, all->items, all->count * sizeof(wd_session *));
    wd_sort(sorted, all->count, sizeof(wd_session *), compare_sessions);
    wd_buffer *out = call->out;
    size_t head = wd_pack_open(out), count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (wd_session_is_listening(sorted[i])) {
            wd_pack_map(out, 5);
            wd_pack_uint(wd_pack_key(out, "id"), sorted[i]->id);
            pack_identity(out, sorted[i]);
            wd_pack_uint(wd_pack_key(out, "subscriptions"), sorted[i]->subscriptions.count);
            wd_pack_uint(wd_pack_key(out, "unsent_bytes"), sorted[i]->unsent_bytes);
            count++;
        }
    }
    wd_pack_close_array(out, head, count);
    return true;
}
