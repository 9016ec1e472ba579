#include "workers/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory.h"

/* One shard's jobs. It takes them from the front and workers from the back, so that rows tend to
 * stay in one core's cache from tick to tick. */
typedef struct order {
    wd_job_fn *fn;
    void *jobs;
    size_t front, back;
    size_t helping, threads;
    struct order *next;
} order;

struct wd_workers {
    size_t count;
    atomic_size_t busy_shards;
    _Atomic(order *) orders; /* changed only under the mutex */

    pthread_mutex_t mutex; /* guards the rest, and the orders */
    pthread_cond_t wanted, finished;
    WD_VECTOR(pthread_t) threads;
    size_t helping;
    bool stopping;
};

wd_workers *wd_workers_create(size_t count) {
    wd_workers *workers = WD_NEW(wd_workers);
    workers->count = count;
    WD_CHECK(pthread_mutex_init(&workers->mutex, NULL) == 0 &&
             pthread_cond_init(&workers->wanted, NULL) == 0 &&
             pthread_cond_init(&workers->finished, NULL) == 0);
    return workers;
}

void wd_workers_destroy(wd_workers *workers) {
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->wanted);
    pthread_mutex_unlock(&workers->mutex);
    for (size_t i = 0; i < workers->threads.count; i++) {
        pthread_join(workers->threads.items[i], NULL);
    }
    wd_vector_free(&workers->threads);
    pthread_cond_destroy(&workers->wanted);
    pthread_cond_destroy(&workers->finished);
    pthread_mutex_destroy(&workers->mutex);
    free(workers);
}

/* How many more may run, or if negative, how many too many do. */
static ptrdiff_t spare_cores(const wd_workers *workers) {
    return (ptrdiff_t)(workers->count + 1) - (ptrdiff_t)(workers->busy_shards + workers->helping);
}

static void run_unlocked(wd_workers *workers, const order *taken, size_t index) {
    pthread_mutex_unlock(&workers->mutex);
    taken->fn(taken->jobs, index);
    pthread_mutex_lock(&workers->mutex);
}

static order *least_helped(const wd_workers *workers) {
    order *best = NULL;
    for (order *each = workers->orders; each; each = each->next) {
        if (each->front < each->back && (!best || each->helping < best->helping)) {
            best = each;
        }
    }
    return best;
}

static void help(wd_workers *workers, order *taken) {
    workers->helping++;
    taken->helping++;
    taken->threads = WD_MAX(taken->threads, taken->helping + 1);
    do {
        run_unlocked(workers, taken, --taken->back);
    } while (taken->front < taken->back && spare_cores(workers) >= 0);
    workers->helping--;
    if (--taken->helping == 0) {
        pthread_cond_broadcast(&workers->finished);
    }
}

static void *work(void *context) {
    wd_workers *workers = context;
    (void)pthread_setname_np(pthread_self(), "worldd-worker");
    pthread_mutex_lock(&workers->mutex);
    while (!workers->stopping) {
        order *taken = spare_cores(workers) > 0 ? least_helped(workers) : NULL;
        if (taken) {
            help(workers, taken);
        } else {
            pthread_cond_wait(&workers->wanted, &workers->mutex);
        }
    }
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

/* If the system refuses a thread, the shard does that much more itself. */
static void call_for(wd_workers *workers, size_t wanted) {
    pthread_t thread;
    while (workers->threads.count < WD_MIN(workers->helping + wanted, workers->count) &&
           pthread_create(&thread, NULL, work, workers) == 0) {
        wd_vector_push(&workers->threads, thread);
    }
    for (ptrdiff_t left = WD_MIN(spare_cores(workers), (ptrdiff_t)wanted); left > 0; left--) {
        pthread_cond_signal(&workers->wanted);
    }
}

static void withdraw(wd_workers *workers, const order *done) {
    if (workers->orders == done) {
        workers->orders = done->next;
    }
    for (order *each = workers->orders; each; each = each->next) {
        each->next = each->next == done ? done->next : each->next;
    }
}

static size_t run(void *context, wd_job_fn *fn, void *jobs, size_t job_count) {
    wd_workers *workers = context;
    pthread_mutex_lock(&workers->mutex);
    order mine = {fn, jobs, .back = job_count, .threads = 1, .next = workers->orders};
    workers->orders = &mine;
    call_for(workers, job_count ? job_count - 1 : 0);
    while (mine.front < mine.back) {
        run_unlocked(workers, &mine, mine.front++);
    }
    withdraw(workers, &mine);
    while (mine.helping) {
        pthread_cond_wait(&workers->finished, &workers->mutex);
    }
    pthread_mutex_unlock(&workers->mutex);
    return mine.threads;
}

wd_thread_pool wd_workers_pool(wd_workers *workers) {
    return (wd_thread_pool){workers, workers->count, run};
}

void wd_workers_note_busy(wd_workers *workers) {
    workers->busy_shards++;
}

void wd_workers_note_idle(wd_workers *workers) {
    workers->busy_shards--;
    if (workers->orders) {
        pthread_mutex_lock(&workers->mutex);
        pthread_cond_signal(&workers->wanted);
        pthread_mutex_unlock(&workers->mutex);
    }
}
