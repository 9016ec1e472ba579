/* What a game's code asks of the engine, and how its calls are undone and reported. */
#include "base/random.h"
#include "core/state.h"
#include "world/undo.h"

const wd_moment *wd_engine_moment(const wd_engine *engine) {
    return &engine->moment;
}

double wd_engine_period_seconds(const wd_engine *engine, uint64_t ticks) {
    return (double)WD_MAX(ticks, 1) / engine->clock.rate_hz;
}

const char *wd_engine_name(const wd_engine *engine) {
    return engine->name;
}

const wd_limits *wd_engine_limits(const wd_engine *engine) {
    return &engine->limits;
}

wd_world *wd_engine_world(wd_engine *engine) {
    return engine->world;
}

const wd_decoder *wd_engine_script_decoder(const wd_engine *engine) {
    return &engine->script_decoder;
}

bool wd_engine_check_writable(const wd_engine *engine, const char *what, wd_error *error) {
    return !engine->moment.is_read_only ||
           wd_fail(error, WD_SCRIPT_ERROR, "%s would change the world, but this call is read_only",
                   what);
}

void wd_engine_begin_reading(wd_engine *engine, wd_reading *reading) {
    wd_engine_begin(engine);
    *reading = (wd_reading){wd_undo_position(engine->world), engine->fleeting.random};
    engine->moment.is_read_only = true;
}

bool wd_engine_end_reading(wd_engine *engine, const wd_reading *reading, bool ok, wd_error *error) {
    ok = ok &&
         (engine->fleeting.random == reading->random ||
          wd_engine_check_writable(engine, "a draw from the world's random generator", error)) &&
         (wd_undo_position(engine->world) == reading->undo_position ||
          wd_engine_check_writable(engine, "a write", error));
    engine->moment.is_read_only = false;
    return wd_engine_end(engine, ok);
}

double wd_engine_random(wd_engine *engine) {
    return wd_random_next(&engine->fleeting.random);
}

void wd_engine_set_rejection(wd_engine *engine, wd_bytes data) {
    engine->rejection.size = 0;
    wd_buffer_append(&engine->rejection, data.data, data.size);
}

void wd_engine_note_overrun(wd_engine *engine) {
    engine->overran = true;
    engine->counters.overruns++;
}

void wd_engine_begin(wd_engine *engine) {
    wd_world_begin(engine->world);
    wd_undo_keep(engine->world, &engine->fleeting, sizeof engine->fleeting);
}

bool wd_engine_end(wd_engine *engine, bool ok) {
    (ok ? wd_world_commit : wd_world_undo)(engine->world);
    return ok;
}

void wd_engine_report(wd_engine *engine, const char *what, const char *name,
                      const wd_error *error) {
    if (error->code == WD_REJECTED) {
        return;
    }
    engine->counters.script_errors++;
    wd_fail_from(&engine->last_script_error, WD_SCRIPT_ERROR, error, "%s %s failed: %s", what, name,
                 error->message);
    wd_engine_log(engine, WD_LOG_ERROR, wd_bytes_of(engine->last_script_error.message));
}

uint64_t wd_engine_script_errors(const wd_engine *engine, const char **last) {
    if (last) {
        *last = engine->last_script_error.message;
    }
    return engine->counters.script_errors;
}

wd_bytes wd_entity_text(const wd_world *world, wd_entity entity, wd_component component) {
    const void *value = wd_entity_get(world, entity, component);
    return wd_blob_bytes(value ? wd_value_blob(value) : NULL);
}
