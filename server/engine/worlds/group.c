#include "engine/group.h"

#include "requests/requests.h"

bool wd_engine_hold(wd_engine *engine) {
    if (!engine->is_held && !engine->stands_still && !engine->stopping &&
        engine->saver.durable_version) {
        engine->is_held = engine->stands_still = true;
        engine->sleeps = false;
        engine->saver.awaited_version = engine->saver.version;
    }
    return wd_engine_is_held(engine);
}

bool wd_engine_is_held(const wd_engine *engine) {
    return engine->is_held && !engine->stopping;
}

bool wd_engine_is_settled(const wd_engine *engine) {
    return engine->saver.stage == WD_NO_COMMIT &&
           engine->saver.awaited_version <= engine->saver.durable_version;
}

void wd_engine_release(wd_engine *engine) {
    if (wd_engine_is_held(engine)) {
        engine->is_held = engine->stands_still = false;
        wd_clock_restart(&engine->state.clock, engine->state.now.monotonic_ns);
        wd_requests_schedule_all(engine);
    }
}
