#include "store_job.h"

#include "clock.h"

static bool restore_part(void *engine, wd_bytes part, wd_error *error) {
    return wd_engine_restore(engine, part, error);
}

static void load(uv_work_t *work) {
    wd_store_job *job = work->data;
    uint64_t last = 0;
    job->succeeded = wd_store_load(job->store, restore_part, job->engine, &last, &job->error);
    /* Or a world whose file was deleted under it would quietly begin again. */
    if (job->succeeded && last < job->sequence) {
        job->succeeded =
            wd_fail(&job->error, WD_STORAGE_ERROR,
                    "the store ends at commit %" PRIu64 ", though it had taken %" PRIu64
                    ": put its file back, or restart to accept the loss",
                    last, job->sequence);
    }
    if (job->succeeded) {
        job->sequence = last;
    }
}

static void write_commit(uv_work_t *work) {
    wd_store_job *job = work->data;
    const wd_commit *commit = job->commit;
    wd_store_commit numbered = {
        .sequence = job->sequence + 1,
        .tick = commit->tick,
        .snapshot = commit->snapshot,
        .label = commit->label,
        .parts = commit->parts,
        .part_count = commit->part_count,
    };
    job->succeeded = wd_store_write(job->store, &numbered, &job->error);
    job->sequence += job->succeeded;
}

static void on_finished(uv_work_t *work, int status) {
    (void)status;
    ((wd_store_job *)work->data)->state = WD_JOB_FINISHED;
}

static void begin(wd_store_job *job, uv_work_cb task) {
    WD_CHECK(job->state == WD_JOB_IDLE);
    job->state = WD_JOB_RUNNING;
    job->began_ns = wd_clock_monotonic_ns();
    job->work.data = job;
    WD_CHECK(uv_queue_work(job->loop, &job->work, task, on_finished) == 0);
}

void wd_store_job_load(wd_store_job *job, wd_engine *engine) {
    job->engine = engine;
    begin(job, load);
}

void wd_store_job_commit(wd_store_job *job, const wd_commit *commit) {
    job->commit = commit;
    begin(job, write_commit);
}
