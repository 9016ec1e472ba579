/* ping, pause, resume and step. */
#include "requests/call.h"
#include "requests/session.h"

static bool answer_tick(wd_call *call) {
    wd_pack_uint(call->out, call->state->moment.tick);
    return true;
}

bool wd_method_ping(wd_call *call) {
    const wd_engine *engine = call->engine;
    wd_buffer *out = call->out;
    wd_pack_map(out, 5);
    wd_pack_uint(wd_pack_key(out, "epoch"), engine->state.epoch);
    wd_pack_key(out, "tick");
    engine->state.in_tick ? wd_pack_nil(out) : wd_pack_uint(out, engine->state.moment.tick);
    wd_pack_f64(wd_pack_key(out, "time"), engine->state.moment.time_seconds);
    wd_pack_uint(wd_pack_key(out, "durable_tick"), engine->saver.durable_tick);
    wd_pack_bool(wd_pack_key(out, "paused"), engine->state.clock.paused);
    return true;
}

bool wd_method_pause(wd_call *call) {
    call->state->clock.paused = call->state->clock.stays_paused = true;
    return answer_tick(call);
}

bool wd_method_resume(wd_call *call) {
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
bool wd_method_step(wd_call *call) {
    uint64_t ticks = 1;
    if (!wd_call_uint(call, wd_call_arg(call, 0), "n", &ticks) ||
        !WD_WITHIN(&call->state->limits, step_ticks, ticks, WD_TOO_LARGE, "the number of steps",
                   call->error)) {
        return false;
    }
    if (!call->state->clock.paused) {
        return wd_fail(call->error, WD_CONFLICT, "step needs a paused world: pause it first");
    }
    call->session->steps_left = ticks;
    return answer_tick(call);
}
