/* Threads that help every shard with its parallel systems.
 *
 * A shard works through its own jobs, and waits only for those that a worker has begun, so no shard
 * can hold up another. Each busy shard beyond the first keeps one worker idle: with one worker
 * fewer than there are cores, workers use only the cores that the shards leave. */
#ifndef WORKERS_WORKERS_H
#define WORKERS_WORKERS_H

#include "base/pool.h"

typedef struct wd_workers wd_workers;

/* Its threads start when they are first needed. */
wd_workers *wd_workers_create(size_t count);

/* Once no shard is busy. */
void wd_workers_destroy(wd_workers *workers);

/* For any thread. They last as long as the workers. */
wd_thread_pool wd_workers_pool(wd_workers *workers);

/* A shard calls these around its work. */
void wd_workers_note_busy(wd_workers *workers);
void wd_workers_note_idle(wd_workers *workers);

#endif
