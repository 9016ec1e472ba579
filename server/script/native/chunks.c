/* What a parallel system's callback may do. All of this runs on any thread. */
#include "native/module_state.h"

typedef struct whole_chunk {
    wd_chunk told; /* first, so that a pointer to it is one to the whole */
    wd_job *job;
} whole_chunk;

static wd_job *job_of(wd_chunk *chunk) {
    return ((whole_chunk *)chunk)->job;
}

bool wd_native_run_chunk(void *context, wd_job *job, const wd_batch *batch, wd_entity *culprit,
                         wd_error *error) {
    const wd_native_system *system = context;
    wd_runtime *runtime = system->module->runtime;
    const wd_moment *moment = wd_runtime_moment(runtime);
    whole_chunk chunk = {{batch, system->def.context,
                          wd_runtime_period_seconds(runtime, system->def.every_ticks),
                          moment->time_seconds, moment->unix_seconds, moment->tick, 0},
                         job};
    bool ok = system->def.parallel(&chunk.told, error);
    *culprit = chunk.told.culprit;
    return ok;
}

const void *wd_chunk_read(wd_chunk *chunk, const char *component) {
    return wd_job_read(job_of(chunk), component);
}

void *wd_chunk_write(wd_chunk *chunk, const char *component) {
    return wd_job_write(job_of(chunk), component);
}

const void *wd_chunk_get(wd_chunk *chunk, wd_entity entity, const char *component) {
    return wd_job_get(job_of(chunk), entity, component);
}

double wd_chunk_random(wd_chunk *chunk, uint32_t row) {
    return wd_job_random(job_of(chunk), row);
}

void wd_chunk_create(wd_chunk *chunk, const wd_named_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wd_job_queue(job_of(chunk), WD_JOB_WITH, 0, values[i].component, values[i].data);
    }
    wd_job_queue(job_of(chunk), WD_JOB_CREATE, 0, NULL, NULL);
}

void wd_chunk_set(wd_chunk *chunk, wd_entity entity, const char *component, const void *value) {
    wd_job_queue(job_of(chunk), WD_JOB_SET, entity, component, value);
}

void wd_chunk_remove(wd_chunk *chunk, wd_entity entity, const char *component) {
    wd_job_queue(job_of(chunk), WD_JOB_REMOVE, entity, component, NULL);
}

void wd_chunk_destroy(wd_chunk *chunk, wd_entity entity) {
    wd_job_queue(job_of(chunk), WD_JOB_DESTROY, entity, NULL, NULL);
}
