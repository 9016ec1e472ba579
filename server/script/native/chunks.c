/* What a parallel system's callback may do. All of this runs on any thread. */
#include "native/module_state.h"

typedef struct whole_chunk {
    wd_chunk told; /* first, so that a pointer to it is one to the whole */
    wd_share *share;
} whole_chunk;

static wd_share *share_of(wd_chunk *chunk) {
    return ((whole_chunk *)chunk)->share;
}

bool wd_native_run_chunk(void *context, wd_share *share, const wd_batch *batch, wd_entity *culprit,
                         wd_error *error) {
    const wd_native_system *system = context;
    wd_engine *engine = system->module->engine;
    const wd_moment *moment = wd_engine_moment(engine);
    whole_chunk chunk = {{batch, system->def.context,
                          wd_engine_period_seconds(engine, system->def.every_ticks),
                          moment->time_seconds, moment->unix_seconds, moment->tick, 0},
                         share};
    bool ok = system->def.parallel(&chunk.told, error);
    *culprit = chunk.told.culprit;
    return ok;
}

const void *wd_chunk_read(wd_chunk *chunk, const char *component) {
    return wd_share_read(share_of(chunk), component);
}

void *wd_chunk_write(wd_chunk *chunk, const char *component) {
    return wd_share_write(share_of(chunk), component);
}

const void *wd_chunk_get(wd_chunk *chunk, wd_entity entity, const char *component) {
    return wd_share_get(share_of(chunk), entity, component);
}

double wd_chunk_random(wd_chunk *chunk, uint32_t row) {
    return wd_share_random(share_of(chunk), row);
}

void wd_chunk_create(wd_chunk *chunk, const wd_named_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wd_share_queue(share_of(chunk), WD_DEED_WITH, 0, values[i].component, values[i].data);
    }
    wd_share_queue(share_of(chunk), WD_DEED_CREATE, 0, NULL, NULL);
}

void wd_chunk_set(wd_chunk *chunk, wd_entity entity, const char *component, const void *value) {
    wd_share_queue(share_of(chunk), WD_DEED_SET, entity, component, value);
}

void wd_chunk_remove(wd_chunk *chunk, wd_entity entity, const char *component) {
    wd_share_queue(share_of(chunk), WD_DEED_REMOVE, entity, component, NULL);
}

void wd_chunk_destroy(wd_chunk *chunk, wd_entity entity) {
    wd_share_queue(share_of(chunk), WD_DEED_DESTROY, entity, NULL, NULL);
}
