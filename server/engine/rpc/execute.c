/* From a request's bytes to its reply's. */
#include "rpc/queues.h"
#include "rpc/replies.h"
#include "rpc/request.h"

/* What a request is charged before it touches a row. */
enum { REQUEST_NS = 200, BYTE_NS = 2 };

static bool admit(wd_session *session, const wd_method *method, size_t size_bytes,
                  wd_error *error) {
    const wd_limits *limits = &session->rpc->state->limits;
    if (session->must_join && !session->in_world && method->id != WD_METHOD_join) {
        return wd_fail(error, WD_UNAUTHENTICATED,
                       "nothing works on this connection until a join succeeds");
    }
    wd_player *player = wd_session_player(session);
    if (player && (!WD_WITHIN(limits, player_message_bytes, size_bytes, WD_TOO_LARGE,
                              "the size of a player's message", error) ||
                   !wd_player_spend_request(session->rpc->runtime, player, error))) {
        return false;
    }
    return wd_method_allows(method, session->role) ||
           wd_fail(error, WD_FORBIDDEN, "a %s may not use %s", wd_role_name(session->role),
                   method->name);
}

static void pack_failure(wd_session *session, const wd_message *message, const wd_call *call) {
    static const wd_error private_failure = {WD_SCRIPT_ERROR,
                                             "the game's code failed; the daemon's log says where"};
    wd_buffer *out = &session->held;
    const wd_error *error = call->error;
    const wd_buffer *data = &session->rpc->runtime->rejection;
    bool has_data = error->code == WD_REJECTED && data->size, has_index = call->failed_op > 0;
    if (error->code == WD_SCRIPT_ERROR && session->role != WD_ADMIN) {
        error = &private_failure;
    }
    size_t extra_keys = (size_t)has_data + has_index;
    if (message->has_id) {
        wd_pack_response_head(out, message->id);
        wd_pack_error(out, error, extra_keys);
    } else {
        wd_pack_error_notification(out, call->method ? call->method->name : NULL, error,
                                   extra_keys);
    }
    if (has_data) {
        wd_pack_packed(wd_pack_key(out, "data"), wd_buffer_bytes(data));
    }
    if (has_index) {
        wd_pack_uint(wd_pack_key(out, "index"), call->failed_op - 1);
    }
    if (message->has_id) {
        wd_pack_nil(out);
    }
}

/* What a player's request adds to the world must leave room for the game. */
static bool leaves_room(const wd_call *call, size_t entities_before, size_t bytes_before) {
    const wd_limits *limits = &call->state->limits;
    uint64_t payer = call->state->records.payer;
    size_t entities = wd_world_entity_count(call->world), bytes = wd_world_bytes(call->world);
    return (entities <= entities_before ||
            wd_pool_admits(payer, WD_POOL_USE(limits, world_entities, .used = entities),
                           call->error)) &&
           (bytes <= bytes_before ||
            wd_pool_admits(payer, WD_POOL_USE(limits, world_bytes, .used = bytes), call->error));
}

static bool tells_of_no_entity(wd_method_id method) {
    switch (method) {
    case WD_METHOD_join:
    case WD_METHOD_ping:
    case WD_METHOD_pause:
    case WD_METHOD_resume:
    case WD_METHOD_step:
    case WD_METHOD_define_type:
    case WD_METHOD_register:
    case WD_METHOD_schema:
    case WD_METHOD_stats:
    case WD_METHOD_count:
    case WD_METHOD_hash:
    case WD_METHOD_history:
    case WD_METHOD_worlds:
    case WD_METHOD_import: return true;
    default: return false;
    }
}

static bool run(wd_request *request, const wd_message *message, bool writes) {
    wd_call *call = &request->call;
    wd_session *session = request->session;
    wd_rpc *rpc = request->rpc;
    size_t start = call->out->size, entities = wd_world_entity_count(call->world),
           bytes = wd_world_bytes(call->world);

    session->in_world |= call->method->id != WD_METHOD_join;
    if (message->has_id) {
        wd_pack_result_head(call->out, message->id);
    }
    /* A method that runs between ticks undoes its own failure, and a read has nothing to undo. */
    bool is_undone_here = writes && call->method->kind != WD_BETWEEN;
    if (is_undone_here) {
        wd_state_begin(rpc->state);
    }
    bool ok = wd_request_run(request, call->method, message->args) &&
              WD_WITHIN(&rpc->state->limits, reply_bytes, call->out->size - start, WD_TOO_LARGE,
                        "the size of the reply", call->error) &&
              (!writes || call->method->id == WD_METHOD_join || leaves_room(call, entities, bytes));
    rpc->has_shown_ids |= session->role != WD_ADMIN || !tells_of_no_entity(call->method->id);
    return is_undone_here ? wd_state_end(rpc->state, ok) : ok;
}

/* Whether a refusal may rest on the state of the world, which must then be on disk before it goes.
 * The others find fault with the request itself, its sender or a limit. */
static bool tells_of_world(wd_code code) {
    switch (code) {
    case WD_BAD_REQUEST:
    case WD_UNKNOWN_METHOD:
    case WD_BAD_VALUE:
    case WD_NO_SUCH_COMPONENT:
    case WD_NOT_FOUND:
    case WD_UNAUTHENTICATED:
    case WD_FORBIDDEN:
    case WD_TOO_LARGE:
    case WD_OVERLOADED: return false;
    default: return true;
    }
}

static void answer(wd_session *session, const wd_message *message, const wd_method *method,
                   size_t size_bytes, bool writes, wd_error *error) {
    wd_rpc *rpc = session->rpc;
    wd_request request = {
        wd_call_of_client(rpc->runtime->ops, wd_session_viewer(session), &session->held, error),
        rpc, session, 0};
    request.call.method = method;
    request.call.page_bytes = WD_MIN(request.call.page_bytes, wd_session_hard_bytes(session) / 2);
    size_t start = session->held.size;
    rpc->runtime->rejection.size = 0;
    /* Send storage errors at once: the commit that they would wait for may never come. */
    bool needs_disk = writes && wd_saver_takes_writes(rpc->saver);
    bool ok = method && error->code == WD_OK && admit(session, method, size_bytes, error) &&
              (needs_disk || !writes || wd_saver_refuse_write(rpc->saver, error)) &&
              run(&request, message, writes);
    if (!ok || !message->has_id || wd_session_is_deferred(session)) {
        session->held.size = start;
    }
    if (!ok) {
        rpc->state->counters.refusals++;
        needs_disk &= tells_of_world(error->code);
        pack_failure(session, message, &request.call);
    }
    session->last_id = message->id;
    session->last_has_id = message->has_id;
    session->last_method = method;
    wd_reply_hold(session, start,
                  (wd_held_reply){.id = message->id,
                                  .subscription = ok ? request.subscription : 0,
                                  .is_write = writes && message->has_id,
                                  .needs_disk = needs_disk && message->has_id});
}

static bool has_to_wait(wd_session *session, const wd_method *method, bool writes) {
    wd_rpc *rpc = session->rpc;
    if (rpc->state->status.read_only) {
        return false;
    }
    if ((method->kind == WD_BETWEEN || (method->flags & WD_NOT_IN_TICK)) && rpc->state->in_tick) {
        return true;
    }
    if ((method->flags & WD_TAKES_SNAPSHOT) && wd_method_allows(method, session->role) &&
        wd_saver_takes_writes(rpc->saver)) {
        session->awaits_store = rpc->saver->stage != WD_NO_COMMIT;
        rpc->store_is_awaited |= session->awaits_store;
        return session->awaits_store || !wd_saver_prepare_snapshot(rpc->saver);
    }
    return session->next_needs_tick = writes && method->kind != WD_BETWEEN && !rpc->state->in_tick;
}

static bool execute(wd_session *session) {
    wd_rpc *rpc = session->rpc;
    wd_bytes packed = wd_session_next(session);
    msgpack_object object;
    wd_message message;
    wd_error error;
    error.code = WD_OK;
    msgpack_zone_clear(&rpc->zone);
    WD_CHECK(wd_object_unpack(packed, &rpc->zone, &object));
    bool is_well_formed = wd_message_read(&object, &message, &error);
    const wd_method *method = session->next_method
                                  ? session->next_method
                                  : wd_method_find(message.method, is_well_formed ? &error : NULL);
    bool makes_room = method && method->id == WD_METHOD_drop_label && rpc->state->status.read_only;
    bool writes = is_well_formed && method && !makes_room &&
                  (!wd_request_is_read(rpc, method, &message) ||
                   (method->id == WD_METHOD_join && wd_join_is_a_players(session, message.args)));
    if (is_well_formed && method && has_to_wait(session, method, writes)) {
        return false;
    }
    rpc->state->counters.requests++;
    rpc->state->work_ns = REQUEST_NS + packed.size * BYTE_NS;

    bool is_notification = message.kind == WD_NOTIFICATION && (is_well_formed || method);
    bool is_unanswerable = !is_notification && (message.kind != WD_REQUEST || !message.has_id);
    bool is_ignored = (is_notification && (!method || method->kind == WD_READ)) ||
                      (session->released && !writes && wd_session_viewer(session));
    if (!is_unanswerable && !is_ignored) {
        answer(session, &message, method, packed.size, writes, &error);
    }
    /* The request may have closed its own connection. */
    if (wd_session_waiting(session)) {
        wd_session_pop(session);
    }
    if (is_unanswerable) {
        wd_session_dismiss(session, wd_code_name(WD_BAD_REQUEST),
                           "a message must be [0, id, method, [args]] or [2, method, [args]]");
    } else if (session->has_credentials && !session->in_world) {
        wd_session_dismiss(session,
                           wd_code_name(error.code == WD_OK ? WD_UNAUTHENTICATED : error.code),
                           "the join was refused");
    }
    return true;
}

bool wd_request_execute(wd_session *session) {
    wd_rpc *rpc = session->rpc;
    if (session->role != WD_PLAYER) {
        return execute(session);
    }
    uint64_t began_ns = wd_state_stopwatch_ns(rpc->state),
             event_bytes = rpc->runtime->ops->notices.event_bytes;
    size_t held_bytes = session->held.size;
    rpc->state->records.payer = wd_records_group_of(wd_buffer_bytes(&session->identity), 0);
    bool has_run = execute(session);
    rpc->state->records.payer = 0;
    if (has_run) {
        size_t reply_bytes = session->held.size - WD_MIN(held_bytes, session->held.size);
        rpc->state->work_ns =
            wd_state_stopwatch_ns(rpc->state) - began_ns + REQUEST_NS +
            wd_sending_cost_ns(reply_bytes + rpc->runtime->ops->notices.event_bytes - event_bytes);
    }
    if (has_run && session->person) {
        wd_account_charge(rpc->runtime, &session->person->account, WD_WORK_REQUESTS, began_ns,
                          rpc->state->work_ns);
    }
    return has_run;
}
