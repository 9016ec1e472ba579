#include "job.h"

#include "base/error_fields.h"

/* Waking a thread and waiting for it takes some tens of microseconds. Several jobs for each
 * thread even out their speeds. */
enum { LEAST_THREADED_NS = 100000, LEAST_JOB_NS = 20000, JOBS_PER_THREAD = 8 };

enum { TRIM_EVERY_ROUNDS = 1024 };

struct wd_parallel {
    wd_parallel_def def;
    WD_VECTOR(wd_job_batch) pieces;
    WD_VECTOR(wd_job *) jobs;
    size_t jobs_used, first_job;
    uint64_t rounds;
};

bool wd_access_check(const wd_access *access, wd_error *error) {
    for (size_t i = 0; i < access->write_count; i++) {
        const wd_registration *written = access->writes[i];
        if (wd_type_is_tag(written->type)) {
            return wd_fail(error, WD_BAD_REQUEST, "it cannot write the tag %s: queue a change",
                           written->name);
        }
        if (written->type->has_blobs) {
            return wd_fail(error, WD_BAD_REQUEST,
                           "it cannot write %s, which is not of a fixed size", written->name);
        }
        for (size_t k = 0; k < access->read_count; k++) {
            if (access->reads[k] == written) {
                return wd_fail(error, WD_BAD_REQUEST,
                               "%s is in both its reads and its writes; writes is enough",
                               written->name);
            }
        }
    }
    return true;
}

wd_parallel *wd_parallel_create(const wd_parallel_def *def) {
    wd_parallel *parallel = WD_NEW(wd_parallel);
    parallel->def = *def;
    return parallel;
}

void wd_parallel_destroy(wd_parallel *parallel) {
    if (parallel) {
        for (size_t i = 0; i < parallel->jobs.count; i++) {
            wd_job_free(parallel->jobs.items[i]);
        }
        wd_vector_free(&parallel->jobs);
        wd_vector_free(&parallel->pieces);
        free(parallel);
    }
}

/* The `begin` gives the round a stamp of its own, and keeps saved stamps from being rebased. */
void wd_parallel_begin(wd_parallel *parallel) {
    WD_CHECK(!wd_undo_is_on(&parallel->def.world->undo) && parallel->def.world->iters.depth == 0);
    wd_world_begin(parallel->def.world);
}

void wd_parallel_end(wd_parallel *parallel) {
    for (size_t i = 0; i < parallel->jobs_used; i++) {
        wd_job_reset(parallel->jobs.items[i]);
    }
    parallel->jobs_used = 0;
    parallel->rounds++;
    for (size_t i = 0; parallel->rounds % TRIM_EVERY_ROUNDS == 0 && i < parallel->jobs.count; i++) {
        wd_job_trim(parallel->jobs.items[i]);
    }
    wd_world_commit(parallel->def.world);
}

static void list_pieces(wd_parallel *parallel, wd_parallel_for *loop) {
    WD_CHECK(!loop->filter.where_count && !loop->filter.near);
    loop->first_piece = parallel->pieces.count;
    wd_iter *iter = wd_iter_begin_filter(parallel->def.world, &loop->filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        wd_vector_push(&parallel->pieces, (wd_job_batch){*batch, wd_iter_place(iter)});
    }
    wd_iter_end(iter, NULL);
    loop->piece_count = parallel->pieces.count - loop->first_piece;
}

static uint64_t expected_ns(const wd_parallel_for *loop) {
    return loop->piece_count * (loop->batch_ns ? loop->batch_ns : LEAST_THREADED_NS);
}

static void cut(wd_parallel *parallel, wd_parallel_for *loop, size_t most_jobs) {
    size_t worthwhile = WD_MAX(expected_ns(loop) / LEAST_JOB_NS, 1);
    loop->job_count = WD_MIN(WD_MIN(worthwhile, most_jobs), loop->piece_count);
    loop->first_job = parallel->jobs_used;
    for (size_t i = 0; i < loop->job_count; i++) {
        if (parallel->jobs_used == parallel->jobs.count) {
            wd_vector_push(&parallel->jobs, WD_NEW(wd_job));
        }
        const wd_job_batch *pieces = parallel->pieces.items + loop->first_piece;
        wd_job *job = parallel->jobs.items[parallel->jobs_used++];
        job->world = parallel->def.world;
        job->loop = loop;
        job->piece = pieces + loop->piece_count * i / loop->job_count;
        job->end = pieces + loop->piece_count * (i + 1) / loop->job_count;
    }
}

static void run_job(void *context, size_t index) {
    const wd_parallel *parallel = context;
    wd_job *job = parallel->jobs.items[parallel->first_job + index];
    uint64_t start_ns = parallel->def.stopwatch_ns(parallel->def.stopwatch_context);
    wd_job_run(job);
    job->work_ns = parallel->def.stopwatch_ns(parallel->def.stopwatch_context) - start_ns;
}

static const wd_job *job_of(const wd_parallel *parallel, const wd_parallel_for *loop,
                            size_t index) {
    return parallel->jobs.items[loop->first_job + index];
}

static void for_each_job(const wd_parallel *parallel, const wd_parallel_for *loop,
                         void (*function)(const wd_job *job)) {
    for (size_t i = 0; i < loop->job_count; i++) {
        function(job_of(parallel, loop, i));
    }
}

static void gather(const wd_parallel *parallel, wd_parallel_for *loop) {
    loop->failed = false;
    loop->culprit = 0;
    loop->work_ns = 0;
    for (size_t i = 0; i < loop->job_count; i++) {
        const wd_job *job = job_of(parallel, loop, i);
        loop->work_ns += job->work_ns;
        if (job->failed && !loop->failed) {
            loop->failed = true;
            loop->culprit = job->culprit;
            loop->error = job->error;
        }
    }
    if (loop->piece_count && !loop->failed) {
        loop->batch_ns = WD_MAX(loop->work_ns / loop->piece_count, 1);
    }
    for_each_job(parallel, loop, loop->failed ? wd_job_undo : wd_job_stamp_columns);
}

void wd_parallel_run(wd_parallel *parallel, wd_parallel_for *loops, size_t count) {
    const wd_thread_pool *pool = &parallel->def.pool;
    uint64_t total_ns = 0;
    parallel->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        list_pieces(parallel, &loops[i]);
        total_ns += expected_ns(&loops[i]);
    }
    bool is_threaded = pool->count && total_ns >= LEAST_THREADED_NS && parallel->pieces.count > 1;
    parallel->first_job = parallel->jobs_used;
    for (size_t i = 0; i < count; i++) {
        cut(parallel, &loops[i], is_threaded ? (pool->count + 1) * JOBS_PER_THREAD : 1);
    }
    size_t new_jobs = parallel->jobs_used - parallel->first_job;
    size_t threads = is_threaded ? pool->run(pool->context, run_job, parallel, new_jobs) : 1;
    for (size_t i = 0; !is_threaded && i < new_jobs; i++) {
        run_job(parallel, i);
    }
    for (size_t i = 0; i < count; i++) {
        loops[i].threads = threads;
        gather(parallel, &loops[i]);
    }
}

/* An index that the queue's changes consulted has seen values whose stamps are old again. */
static void tell_indexes(const wd_job *job) {
    for (size_t i = 0; i < job->changed.count; i++) {
        const wd_overwrite *was = &job->changed.items[i];
        bool is_indexed = wd_is_indexed(&job->world->stamps, was->column->component);
        for (uint32_t row = 0; is_indexed && row < was->rows; row++) {
            wd_note_reshaped(job->world, was->table->ids[was->first_row + row]);
        }
    }
}

void wd_parallel_apply(wd_parallel *parallel, wd_parallel_for *loop) {
    wd_world *world = parallel->def.world;
    wd_world_begin(world);
    for (size_t i = 0; !loop->failed && i < loop->job_count; i++) {
        loop->failed = !wd_job_apply(job_of(parallel, loop, i), &loop->error);
    }
    (loop->failed ? wd_world_undo : wd_world_commit)(world);
    if (loop->failed) {
        wd_fail_from(&loop->error, WD_SCRIPT_ERROR, &loop->error, "a queued change failed: %s",
                     loop->error.message);
        for_each_job(parallel, loop, wd_job_undo);
        for_each_job(parallel, loop, tell_indexes);
    }
}
