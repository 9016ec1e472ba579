/* A store's blocking calls, made one at a time on libuv's threads. */
#ifndef HOST_STORE_JOB_H
#define HOST_STORE_JOB_H

#include <uv.h>

#include "engine/engine.h"
#include "persistence/store.h"

typedef enum wd_job_state { WD_JOB_IDLE, WD_JOB_RUNNING, WD_JOB_FINISHED } wd_job_state;

/* While it is running, the loop's thread may read only `state` and `began_ns`. Finishing wakes the
 * loop, whose owner reads the outcome and makes it idle again. */
typedef struct wd_store_job {
    uv_loop_t *loop;
    wd_store *store;
    wd_job_state state;
    uint64_t began_ns;

    bool succeeded;
    wd_error error;
    uint64_t sequence; /* of the last commit known to be stored */

    uv_work_t work;
    wd_engine *engine;
    const wd_commit *commit;
} wd_store_job;

/* Restores a new engine, which is not to be touched meanwhile. */
void wd_store_job_load(wd_store_job *job, wd_engine *engine);

void wd_store_job_commit(wd_store_job *job, const wd_commit *commit);

#endif
