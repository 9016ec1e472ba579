#include "hosting/store_job.h"

#include "clock.h"
#include "engine/group.h"
#include "group/step.h"
#include "log.h"

static bool restore_part(void *engine, wd_bytes part, wd_error *error) {
    return wd_engine_restore(engine, part, error);
}

static bool load(wd_store_job *job) {
    uint64_t last = 0;
    if (!wd_store_load(job->store, restore_part, job->engine, &last, &job->error)) {
        return false;
    }
    /* A file can be put back. A promoted standby will never get the commits that it lacks. */
    bool has_lost = last < job->sequence;
    if (has_lost && !job->lease.number) {
        return wd_fail(&job->error, WD_STORAGE_ERROR,
                       "the store ends at commit %" PRIu64 ", though it had taken %" PRIu64
                       ": put its file back, or restart to accept the loss",
                       last, job->sequence);
    }
    uint64_t tick = wd_engine_stored_tick(job->engine);
    if (has_lost) {
        wd_log(WD_LOG_ERROR, job->name,
               "the database has lost commits %" PRIu64 " to %" PRIu64
               ", so the world goes back from tick %" PRIu64 " to tick %" PRIu64,
               last + 1, job->sequence, job->tick, tick);
    } else if (job->store->may_be_behind && !job->sequence) {
        wd_log(WD_LOG_INFO, job->name,
               "its store was copied or has failed over, and ends at tick %" PRIu64
               ": any later tick is lost",
               tick);
    }
    job->is_behind |= has_lost || job->store->may_be_behind;
    if (job->is_behind) {
        wd_engine_skip_lost_numbers(job->engine);
    }
    job->sequence = last;
    job->tick = tick;
    return true;
}

/* For a world that closed in the middle of a restore of all. */
static bool follow_decision(wd_store_job *job) {
    wd_pending_restore pending;
    bool commits = false;
    if (wd_engine_pending_restore(job->engine, &pending) &&
        !wd_decision_propose(job->backend, pending.id, &commits, &job->error)) {
        return false;
    }
    job->new_engine = commits ? wd_engine_create_successor(job->engine) : NULL;
    return !commits || (wd_backend_load_point(job->backend, job->name, pending.label, 0,
                                              restore_part, job->new_engine, &job->error) &&
                        wd_engine_restore(job->new_engine, pending.carried_over, &job->error));
}

static bool stop_at_part(void *found, wd_bytes part, wd_error *error) {
    (void)part;
    *(bool *)found = true;
    return wd_fail(error, WD_CONFLICT, "it is not empty");
}

static bool check_is_empty(wd_store_job *job) {
    uint64_t last = 0;
    bool found = false;
    return wd_store_load(job->store, stop_at_part, &found, &last, &job->error) ||
           (found &&
            wd_fail(&job->error, WD_CONFLICT,
                    "the data folder has gained a file for the world %s: restart to open it",
                    job->name));
}

static bool copy(wd_store_job *job) {
    const wd_engine_source *source = &job->source;
    bool ok = !job->is_new || check_is_empty(job);
    for (size_t i = 0; ok && source->image && i < source->image->part_count; i++) {
        ok = wd_engine_restore(job->engine, source->image->parts[i], &job->error);
    }
    if (ok && !source->image && source->world) {
        ok = wd_backend_load_point(job->backend, source->world, source->label, source->tick,
                                   restore_part, job->engine, &job->error);
    }
    return ok && (!source->carried_over.size ||
                  wd_engine_restore(job->engine, source->carried_over, &job->error));
}

static bool write_commit(wd_store_job *job, const wd_commit *commit) {
    wd_store_commit numbered = {
        .sequence = job->sequence + 1,
        .tick = commit->tick,
        .snapshot = commit->snapshot,
        .label = commit->label,
        .dropped_label = commit->dropped_label,
        .parts = commit->parts,
        .part_count = commit->part_count,
    };
    if (!wd_store_write(job->store, &numbered, &job->error)) {
        job->is_fenced_out = job->error.code == WD_CONFLICT;
        job->needs_snapshot = job->error.code == WD_NOT_FOUND;
        job->error.code = WD_STORAGE_ERROR;
        if (job->is_new) {
            wd_backend_drop(job->backend, job->name, job->lease, &(wd_error){0});
        }
        return false;
    }
    job->sequence++;
    job->tick = commit->tick;
    job->is_new = job->is_behind = false;
    return true;
}

void wd_store_job_close(wd_store_job *job) {
    if (job->store) {
        wd_store_close(job->store);
        job->store = NULL;
    }
}

/* A temporary world has only its name in a cluster's database, and that goes later if not now. */
static bool erase(wd_store_job *job) {
    if ((job->store || job->lease.number) &&
        !wd_backend_drop(job->backend, job->name, job->lease, &job->error) && job->store) {
        return false;
    }
    wd_store_job_close(job); /* before another world can have the name */
    return true;
}

static void work_on(uv_work_t *work) {
    wd_store_job *job = work->data;
    switch (job->kind) {
    case WD_JOB_LOAD: job->succeeded = load(job) && follow_decision(job); break;
    case WD_JOB_COPY: job->succeeded = copy(job); break;
    case WD_JOB_ERASE: job->succeeded = erase(job); break;
    case WD_JOB_COMMIT:
        job->succeeded = write_commit(job, job->commits[0]) &&
                         (!job->commits[1] || write_commit(job, job->commits[1]));
        break;
    }
}

static void on_finished(uv_work_t *work, int status) {
    (void)status;
    wd_store_job *job = work->data;
    job->state = WD_JOB_FINISHED;
    *job->due_ns = 0;
}

static void begin(wd_store_job *job, wd_job_kind kind) {
    WD_CHECK(job->state == WD_JOB_IDLE);
    job->state = WD_JOB_RUNNING;
    job->kind = kind;
    job->began_ns = wd_clock_monotonic_ns();
    job->work.data = job;
    WD_CHECK(uv_queue_work(job->loop, &job->work, work_on, on_finished) == 0);
}

void wd_store_job_load(wd_store_job *job, wd_engine *engine) {
    job->engine = engine;
    begin(job, WD_JOB_LOAD);
}

void wd_store_job_copy(wd_store_job *job, wd_engine *engine, wd_engine_source source) {
    job->engine = engine;
    job->source = source;
    begin(job, WD_JOB_COPY);
}

void wd_store_job_commit(wd_store_job *job, const wd_commit *commit, const wd_commit *next) {
    job->commits[0] = commit;
    job->commits[1] = next;
    begin(job, WD_JOB_COMMIT);
}

void wd_store_job_erase(wd_store_job *job) {
    begin(job, WD_JOB_ERASE);
}
