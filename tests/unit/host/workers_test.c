#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "workers/workers.h"

enum { JOBS = 40, ROUNDS = 200, SHARDS = 4 };

typedef struct tally {
    int runs[JOBS];
    atomic_int inside, most_inside;
    int wanted_inside; /* a job waits until so many have been inside at once */
} tally;

static void count(void *jobs, size_t index) {
    tally *self = jobs;
    int inside = ++self->inside, most = self->most_inside;
    while (inside > most && !atomic_compare_exchange_weak(&self->most_inside, &most, inside)) {
    }
    do {
        sched_yield();
    } while (self->most_inside < self->wanted_inside);
    self->runs[index]++;
    self->inside--;
}

static size_t run(wd_workers *workers, tally *jobs) {
    wd_thread_pool pool = wd_workers_pool(workers);
    wd_workers_note_busy(workers);
    size_t threads = pool.run(pool.context, count, jobs, JOBS);
    wd_workers_note_idle(workers);
    return threads;
}

static void *be_a_shard(void *workers) {
    tally jobs = {0};
    for (int round = 1; round <= ROUNDS; round++) {
        run(workers, &jobs);
        for (size_t i = 0; i < JOBS; i++) {
            if (jobs.runs[i] != round) {
                return NULL;
            }
        }
    }
    return workers;
}

Test(workers, each_job_of_each_shard_has_run_once_when_its_call_returns, .timeout = 300) {
    wd_workers *workers = wd_workers_create(SHARDS + 1);
    pthread_t shards[SHARDS];
    for (size_t i = 0; i < SHARDS; i++) {
        cr_assert_eq(pthread_create(&shards[i], NULL, be_a_shard, workers), 0);
    }
    for (size_t i = 0; i < SHARDS; i++) {
        void *succeeded;
        pthread_join(shards[i], &succeeded);
        cr_assert_not_null(succeeded);
    }
    wd_workers_destroy(workers);
}

Test(workers, each_other_busy_shard_keeps_one_idle, .timeout = 300) {
    wd_workers *workers = wd_workers_create(3);
    for (int others = 0; others <= 4; others++, wd_workers_note_busy(workers)) {
        tally jobs = {.wanted_inside = others < 3 ? 4 - others : 1};
        cr_assert_eq(run(workers, &jobs), (size_t)jobs.wanted_inside);
        cr_assert_eq(jobs.most_inside, jobs.wanted_inside);
    }
    wd_workers_destroy(workers);
}
