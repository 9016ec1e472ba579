/* A world's blocking calls on its store, made one at a time on libuv's threads. */
#ifndef HOST_STORE_JOB_H
#define HOST_STORE_JOB_H

#include <uv.h>

#include "engine/engine.h"
#include "persistence/backend.h"

typedef enum wd_job_state { WD_JOB_IDLE, WD_JOB_RUNNING, WD_JOB_FINISHED } wd_job_state;
typedef enum wd_job_kind { WD_JOB_LOAD, WD_JOB_COPY, WD_JOB_COMMIT, WD_JOB_ERASE } wd_job_kind;

/* What a new engine is filled from: `image`, or else a kept point of `world`, or else nothing. */
typedef struct wd_engine_source {
    const wd_commit *image;
    const char *world;
    const char *label; /* or NULL for the last point at or before `tick` */
    uint64_t tick;
    wd_bytes carried_over; /* carried-over state, which is restored after the rest */
} wd_engine_source;

/* While it is running, the loop's thread may read only `state` and `began_ns`. Finishing wakes the
 * loop, whose owner reads the outcome and makes it idle again. */
typedef struct wd_store_job {
    uv_loop_t *loop;
    wd_backend *backend;
    const char *name;
    wd_store_lease lease;
    bool is_temporary;
    wd_store *store;  /* NULL for a temporary world, and once it is erased */
    bool is_new;      /* the store must be empty, and is left so if its first commit fails */
    uint64_t *due_ns; /* the owner's, which finishing sets to zero */

    wd_job_state state;
    wd_job_kind kind;
    uint64_t began_ns;

    bool succeeded;
    bool is_fenced_out;  /* no commit will succeed before a load */
    bool needs_snapshot; /* in place of the commit that failed */
    wd_error error;
    wd_engine *new_engine;   /* after a load: if not NULL, the owner takes this one instead */
    uint64_t sequence, tick; /* of the last commit known to be stored */
    bool is_behind;          /* later ones may have been lost, and none has been made since */

    uv_work_t work;
    wd_engine *engine;
    wd_engine_source source;
    const wd_commit *commits[2];
} wd_store_job;

/* These two restore a new engine, which is not to be touched meanwhile. */
void wd_store_job_load(wd_store_job *job, wd_engine *engine);
void wd_store_job_copy(wd_store_job *job, wd_engine *engine, wd_engine_source source);

/* `next` may be NULL. */
void wd_store_job_commit(wd_store_job *job, const wd_commit *commit, const wd_commit *next);

void wd_store_job_erase(wd_store_job *job);

/* While it is idle. Blocks. */
void wd_store_job_close(wd_store_job *job);

#endif
