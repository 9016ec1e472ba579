/* Threads that are lent to code which starts none. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <stddef.h>

typedef void wd_job_fn(void *jobs, size_t index);

/* All zero is none. */
typedef struct wd_thread_pool {
    void *context;
    size_t count;

    /* Runs each job once, on any thread and in any order. Returns when all have, with the most
     * threads that were at them at once. */
    size_t (*run)(void *context, wd_job_fn *fn, void *jobs, size_t job_count);
} wd_thread_pool;

#endif
