/* What a game's code asks of the engine, and how its calls are undone and reported. */
#include "base/random.h"
#include "core/engine_state.h"
#include "methods/selection.h"

const wd_moment *wd_engine_moment(const wd_engine *engine) {
    return &engine->state.moment;
}

double wd_engine_period_seconds(const wd_engine *engine, uint64_t ticks) {
    return (double)WD_MAX(ticks, 1) / engine->state.clock.rate_hz;
}

const char *wd_engine_name(const wd_engine *engine) {
    return engine->state.name;
}

const wd_limits *wd_engine_limits(const wd_engine *engine) {
    return &engine->state.limits;
}

wd_world *wd_engine_world(wd_engine *engine) {
    return engine->state.world;
}

const wd_decoder *wd_engine_script_decoder(const wd_engine *engine) {
    return &engine->state.script_decoder;
}

double wd_engine_random(wd_engine *engine) {
    return wd_random_next(&engine->state.random);
}

void wd_engine_set_rejection(wd_engine *engine, wd_bytes data) {
    engine->rejection.size = 0;
    wd_buffer_append(&engine->rejection, data.data, data.size);
}

void wd_engine_note_overrun(wd_engine *engine) {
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
    wd_engine_log(engine, WD_LOG_ERROR, wd_bytes_of(engine->last_script_error.message));
}

uint64_t wd_engine_script_errors(const wd_engine *engine, const char **last) {
    if (last) {
        *last = engine->last_script_error.message;
    }
    return engine->state.counters.script_errors;
}

wd_selection *wd_engine_select(wd_engine *engine, const msgpack_object *query, wd_error *error) {
    wd_call call = wd_call_to_read(&engine->state, error);
    return wd_selection_make(&call, query);
}

wd_ops *wd_engine_ops(wd_engine *engine) {
    return &engine->ops;
}

bool wd_engine_check_writable(const wd_engine *engine, const char *what, wd_error *error) {
    return wd_state_check_writable(&engine->state, what, error);
}

void wd_engine_log(wd_engine *engine, wd_log_level level, wd_bytes text) {
    wd_log_write(&engine->state, level, text);
}
