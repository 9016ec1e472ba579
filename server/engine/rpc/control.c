/* The short methods that need a session: ping, pause, resume, step, reload, call and subscribing.
 */
#include "game/commands.h"
#include "rpc/host_requests.h"
#include "rpc/retry.h"

static bool answer_tick(wd_call *call) {
    wd_pack_uint(call->out, call->state->moment.tick);
    return true;
}

bool wd_method_ping(wd_request *request) {
    const wd_rpc *rpc = request->rpc;
    wd_buffer *out = request->call.out;
    wd_pack_map(out, 5);
    wd_pack_uint(wd_pack_key(out, "epoch"), rpc->state->epoch);
    wd_pack_key(out, "tick");
    rpc->state->in_tick ? wd_pack_nil(out) : wd_pack_uint(out, rpc->state->moment.tick);
    wd_pack_f64(wd_pack_key(out, "time"), rpc->state->moment.time_seconds);
    wd_pack_uint(wd_pack_key(out, "durable_tick"), rpc->state->versions.durable_tick);
    wd_pack_bool(wd_pack_key(out, "paused"), rpc->state->clock.paused);
    return true;
}

bool wd_method_pause(wd_request *request) {
    wd_call *call = &request->call;
    call->state->clock.paused = call->state->clock.stays_paused = true;
    return answer_tick(call);
}

bool wd_method_resume(wd_request *request) {
    wd_call *call = &request->call;
    wd_clock *clock = &call->state->clock;
    if (clock->paused) {
        wd_clock_restart(clock, call->state->now.monotonic_ns);
        /* The rounds of a paused world say little of a running one's ticks. */
        clock->timed_ticks = 0;
    }
    clock->paused = clock->stays_paused = false;
    return answer_tick(call);
}

/* The ticks are run in slices, and the last one answers. */
bool wd_method_step(wd_request *request) {
    wd_call *call = &request->call;
    uint64_t ticks = 1;
    if (!wd_call_uint(call, wd_call_arg(call, 0), "n", &ticks) ||
        !WD_WITHIN(&call->state->limits, step_ticks, ticks, WD_TOO_LARGE, "the number of steps",
                   call->error)) {
        return false;
    }
    if (!call->state->clock.paused) {
        return wd_fail(call->error, WD_CONFLICT, "step needs a paused world: pause it first");
    }
    request->session->steps_left = ticks;
    return answer_tick(call);
}

bool wd_method_reload(wd_request *request) {
    wd_call *call = &request->call;
    return call->state->host.load_game
               ? wd_request_hand_on(request)
               : wd_fail(call->error, WD_NOT_FOUND, "the world %s has no game to reload",
                         call->state->name);
}

static bool call_command(wd_request *request) {
    const wd_session *session = request->session;
    wd_caller caller = {session->role, wd_buffer_bytes(&session->identity),
                        wd_session_player(session)};
    return wd_command_call(request->rpc->runtime, &request->call, &caller);
}

bool wd_method_call(wd_request *request) {
    wd_call *call = &request->call;
    const msgpack_object *given = wd_call_option(call, "seq");
    uint64_t seq = 0;
    if (!wd_call_uint(call, given, "seq", &seq)) {
        return false;
    }
    if (given) {
        request->session->subscriber.seq = seq;
        request->session->subscriber.seq_count++;
    }
    /* A read may be repeated, so its retry key is not kept. */
    wd_bytes name;
    bool is_read = wd_object_text(wd_call_arg(call, 0), &name) &&
                   wd_command_is_read_only(request->rpc->runtime->game, name);
    return is_read ? call_command(request) : wd_retry_run(request, call_command);
}

bool wd_method_subscribe(wd_request *request) {
    wd_session *session = request->session;
    session->subscriber.player = wd_session_player(session);
    session->subscriber.soft_bytes = wd_session_soft_bytes(session);
    session->subscriber.hard_bytes = wd_session_hard_bytes(session);
    return wd_subscribe(&session->subscriber, &request->call, &request->subscription);
}

bool wd_method_unsubscribe(wd_request *request) {
    return wd_unsubscribe(&request->session->subscriber, &request->call);
}
