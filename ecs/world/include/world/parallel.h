/* A parallel for: a loop over a world's rows that runs on several threads, with results that depend
 * on neither their number nor their speed.
 *
 * A loop is cut into jobs of whole batches. Each job keeps the old values of what it writes,
 * finds and stamps the rows that changed, and records its structural changes, all in memory of its
 * own. The world's thread then takes the jobs in row order. */
#ifndef WORLD_PARALLEL_H
#define WORLD_PARALLEL_H

#include "base/pool.h"
#include "schema/schema.h"
#include "world/filter.h"

typedef struct wd_job wd_job;

typedef struct wd_access {
    const wd_registration *const *reads, *const *writes;
    size_t read_count, write_count;
    bool queues;
} wd_access;

/* Fails on a write that cannot be made through a bare column. */
bool wd_access_check(const wd_access *access, wd_error *error);

typedef struct wd_parallel_for {
    wd_filter filter; /* with neither `where` nor `near` */
    wd_access access;
    uint64_t seed;
    void *context;
    bool (*each)(void *context, wd_job *job, const wd_batch *batch, wd_entity *culprit,
                 wd_error *error);

    /* What a batch took last time, which decides how finely to cut; zero if that is unknown. */
    uint64_t batch_ns;

    /* Out. A failure is that of the first batch, in row order, that failed. */
    bool failed;
    wd_entity culprit;
    wd_error error;
    uint64_t work_ns; /* on all threads together */
    size_t threads;

    size_t first_piece, piece_count, first_job, job_count; /* private */
} wd_parallel_for;

/* Memory that one round of loops leaves to the next. */
typedef struct wd_parallel wd_parallel;

typedef struct wd_parallel_def {
    wd_world *world;
    wd_thread_pool pool;
    uint64_t (*stopwatch_ns)(void *context); /* for any thread */
    void *stopwatch_context;
} wd_parallel_def;

wd_parallel *wd_parallel_create(const wd_parallel_def *def);
void wd_parallel_destroy(wd_parallel *parallel);

/* Around a round, in which nothing else may change the world. No iteration or `begin` is open. */
void wd_parallel_begin(wd_parallel *parallel);
void wd_parallel_end(wd_parallel *parallel);

/* Runs loops together, of which none may write what another reads or writes. Those that fail are
 * undone. It may be called again in the round, until one has applied its queue. */
void wd_parallel_run(wd_parallel *parallel, wd_parallel_for *loops, size_t count);

/* Applies what a loop has queued. If any of that fails, so does the loop, and it is undone. */
void wd_parallel_apply(wd_parallel *parallel, wd_parallel_for *loop);

/* For `each`, as the wd_chunk functions of module.h. Whatever is refused fails the loop. */
const void *wd_job_read(wd_job *job, const char *component);
void *wd_job_write(wd_job *job, const char *component);
const void *wd_job_get(wd_job *job, wd_entity entity, const char *component);
double wd_job_random(wd_job *job, uint32_t row);

typedef enum wd_job_op {
    WD_JOB_WITH, /* a value for the creation that follows */
    WD_JOB_CREATE,
    WD_JOB_SET,
    WD_JOB_REMOVE,
    WD_JOB_DESTROY
} wd_job_op;

void wd_job_queue(wd_job *job, wd_job_op op, wd_entity entity, const char *component,
                  const void *value);

#endif
