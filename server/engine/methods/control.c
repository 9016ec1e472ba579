/* ping, pause, resume, step and snapshot. */
#include "methods/call.h"
#include "requests/session.h"
#include "worlds/errands.h"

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

bool wd_method_snapshot(wd_call *call) {
    wd_engine *engine = call->engine;
    wd_bytes label = {0};
    if ((wd_call_arg(call, 0) && !wd_call_name(call, wd_call_arg(call, 0), "the label", &label)) ||
        !wd_saver_has_room_for_label(engine, label, call->error)) {
        return false;
    }
    if (label.size && memchr(label.data, 0, label.size)) {
        return wd_fail(call->error, WD_BAD_REQUEST, "a label cannot hold a zero byte");
    }
    if (label.size) {
        wd_ledger_put(&engine->ledger, &(wd_entry_def){.book = WD_BOOK_LABELS, .key = label});
    }
    wd_saver_note_version(engine);
    wd_saver_make_commit(
        engine, true, label.size ? wd_arena_copy(&engine->scratch, label.data, label.size) : NULL);
    return answer_tick(call);
}

bool wd_method_drop_label(wd_call *call) {
    wd_engine *engine = call->engine;
    wd_bytes label;
    if (!wd_call_name(call, wd_call_arg(call, 0), "the label", &label)) {
        return false;
    }
    if (!wd_ledger_get(&engine->ledger, WD_BOOK_LABELS, label)) {
        return wd_fail(call->error, WD_NOT_FOUND, "no kept point has the label '%.*s': see history",
                       WD_SHOW(label));
    }
    if (engine->read_only || engine->saver.is_short_of_space) {
        return wd_errand_delete_point(call, label);
    }
    wd_ledger_remove(&engine->ledger, WD_BOOK_LABELS, label);
    wd_saver_drop_label(engine, wd_arena_copy(&engine->scratch, label.data, label.size));
    return wd_call_done(call);
}
