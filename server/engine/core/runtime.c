/* What a game's code asks of the engine, and how its calls are undone and reported. */
#include "base/random.h"
#include "core/engine_state.h"
#include "methods/preparing.h"

const wd_moment *wd_runtime_moment(const wd_engine *engine) {
    return &engine->state.moment;
}

double wd_runtime_period_seconds(const wd_engine *engine, uint64_t ticks) {
    return (double)WD_MAX(ticks, 1) / engine->state.clock.rate_hz;
}

const char *wd_runtime_name(const wd_engine *engine) {
    return engine->state.name;
}

const wd_limits *wd_runtime_limits(const wd_engine *engine) {
    return &engine->state.limits;
}

wd_world *wd_runtime_world(wd_engine *engine) {
    return engine->state.world;
}

const wd_decoder *wd_runtime_script_decoder(const wd_engine *engine) {
    return &engine->state.script_decoder;
}

double wd_runtime_random(wd_engine *engine) {
    return wd_random_next(&engine->state.random);
}

void wd_runtime_set_rejection(wd_engine *engine, wd_bytes data) {
    engine->rejection.size = 0;
    wd_buffer_append(&engine->rejection, data.data, data.size);
}

void wd_runtime_note_overrun(wd_engine *engine) {
    engine->overran = true;
    engine->state.counters.overruns++;
}

void wd_engine_report(wd_engine *engine, const char *what, const char *name,
                      const wd_error *error) {
    if (error->code == WD_REJECTED) {
        return;
    }
    engine->state.counters.script_errors++;
    wd_fail_from(&engine->last_script_error, WD_SCRIPT_ERROR, error, "%s %s failed: %s", what, name,
                 error->message);
    wd_runtime_log(engine, WD_LOG_ERROR, wd_bytes_of(engine->last_script_error.message));
}

uint64_t wd_runtime_script_errors(const wd_engine *engine, const char **last) {
    if (last) {
        *last = engine->last_script_error.message;
    }
    return engine->state.counters.script_errors;
}

wd_ops *wd_runtime_ops(wd_engine *engine) {
    return &engine->ops;
}

bool wd_runtime_check_writable(const wd_engine *engine, const char *what, wd_error *error) {
    return wd_state_check_writable(&engine->state, what, error);
}

void wd_runtime_log(wd_engine *engine, wd_log_level level, wd_bytes text) {
    wd_log_write(&engine->state, level, text);
}

wd_runtime *wd_engine_runtime(wd_engine *engine) {
    return engine;
}
