#include "game/runtime.h"

#include "base/random.h"
#include "game/declarations.h"
#include "methods/preparing.h"

const wd_moment *wd_runtime_moment(const wd_runtime *runtime) {
    return &runtime->state->moment;
}

double wd_runtime_period_seconds(const wd_runtime *runtime, uint64_t ticks) {
    return (double)WD_MAX(ticks, 1) / runtime->state->clock.rate_hz;
}

const char *wd_runtime_name(const wd_runtime *runtime) {
    return runtime->state->name;
}

const wd_limits *wd_runtime_limits(const wd_runtime *runtime) {
    return &runtime->state->limits;
}

wd_world *wd_runtime_world(wd_runtime *runtime) {
    return runtime->state->world;
}

const wd_decoder *wd_runtime_script_decoder(const wd_runtime *runtime) {
    return &runtime->state->script_decoder;
}

double wd_runtime_random(wd_runtime *runtime) {
    return wd_random_next(&runtime->state->random);
}

void wd_runtime_set_rejection(wd_runtime *runtime, wd_bytes data) {
    runtime->rejection.size = 0;
    wd_buffer_append(&runtime->rejection, data.data, data.size);
}

void wd_runtime_note_overrun(wd_runtime *runtime) {
    runtime->overran = true;
    runtime->state->counters.overruns++;
}

void wd_runtime_report(wd_runtime *runtime, const char *what, const char *name,
                       const wd_error *error) {
    if (error->code == WD_REJECTED) {
        return;
    }
    runtime->state->counters.script_errors++;
    wd_fail_from(&runtime->last_script_error, WD_SCRIPT_ERROR, error, "%s %s failed: %s", what,
                 name, error->message);
    wd_runtime_log(runtime, WD_LOG_ERROR, wd_bytes_of(runtime->last_script_error.message));
}

uint64_t wd_runtime_script_errors(const wd_runtime *runtime, const char **last) {
    if (last) {
        *last = runtime->last_script_error.message;
    }
    return runtime->state->counters.script_errors;
}

wd_ops *wd_runtime_ops(wd_runtime *runtime) {
    return runtime->ops;
}

bool wd_runtime_check_writable(const wd_runtime *runtime, const char *what, wd_error *error) {
    return wd_state_check_writable(runtime->state, what, error);
}

void wd_runtime_log(wd_runtime *runtime, wd_log_level level, wd_bytes text) {
    wd_log_write(runtime->state, level, text);
}

bool wd_fail_at(const char *source, wd_error *error) {
    return source && *source && error &&
           wd_fail_from(error, error->code, error, "%s: %s", source, error->message);
}
