/* ping, pause, resume and step. */
#include "methods/call.h"
#include "requests/session.h"

static bool answer_tick(wd_call *call) {
    wd_pack_uint(call->out, call->engine->moment.tick);
    return true;
}

bool wd_method_ping(wd_call *call) {
    const wd_engine *engine = call->engine;
    wd_buffer *out = call->out;
    wd_pack_map(out, 5);
    wd_pack_uint(wd_key(out, "epoch"), engine->epoch);
    wd_key(out, "tick");
    engine->in_tick ? wd_pack_nil(out) : wd_pack_uint(out, engine->moment.tick);
    wd_pack_f64(wd_key(out, "time"), engine->moment.time_seconds);
    wd_pack_uint(wd_key(out, "durable_tick"), engine->saver.durable_tick);
    wd_pack_bool(wd_key(out, "paused"), engine->clock.paused);
    return true;
}

bool wd_method_pause(wd_call *call) {
    call->engine->clock.paused = call->engine->clock.stays_paused = true;
    return answer_tick(call);
}

bool wd_method_resume(wd_call *call) {
    wd_clock *clock = &call->engine->clock;
    if (clock->paused) {
        wd_clock_restart(clock, call->engine->now.monotonic_ns);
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
        !WD_WITHIN(&call->engine->limits, step_ticks, ticks, WD_TOO_LARGE, "the number of steps",
                   call->error)) {
        return false;
    }
    if (!call->engine->clock.paused) {
        return wd_fail(call->error, WD_CONFLICT, "step needs a paused world: pause it first");
    }
    call->session->steps_left = ticks;
    return answer_tick(call);
}
