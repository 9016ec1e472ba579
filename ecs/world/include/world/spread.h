/* Passes over a world's rows that are spread over threads, with results that depend on neither
 * their number nor their speed.
 *
 * A pass is cut into shares of whole batches. Each share keeps the old values of what it writes,
 * finds and stamps the rows that changed, and records its structural changes, all in memory of its
 * own. The world's thread then takes the shares in row order. */
#ifndef WORLD_SPREAD_H
#define WORLD_SPREAD_H

#include "base/pool.h"
#include "schema/schema.h"
#include "world/filter.h"

typedef struct wd_share wd_share;

typedef struct wd_access {
    const wd_registration *const *reads, *const *writes;
    size_t read_count, write_count;
    bool queues;
} wd_access;

/* Fails on a write that cannot be made through a bare column. */
bool wd_access_check(const wd_access *access, wd_error *error);

typedef struct wd_pass {
    wd_filter filter; /* with neither `where` nor `near` */
    wd_access access;
    uint64_t seed;
    void *context;
    bool (*each)(void *context, wd_share *share, const wd_batch *batch, wd_entity *culprit,
                 wd_error *error);

    /* What a batch took last time, which decides how finely to cut; zero if that is unknown. */
    uint64_t batch_ns;

    /* Out. A failure is that of the first batch, in row order, that failed. */
    bool failed;
    wd_entity culprit;
    wd_error error;
    uint64_t work_ns; /* on all threads together */
    size_t threads;

    size_t first_piece, piece_count, first_share, share_count; /* the spread's own */
} wd_pass;

/* Memory that one round of passes leaves to the next. */
typedef struct wd_spread wd_spread;

typedef struct wd_spread_def {
    wd_world *world;
    wd_thread_pool pool;
    uint64_t (*stopwatch_ns)(void *context); /* for any thread */
    void *stopwatch_context;
} wd_spread_def;

wd_spread *wd_spread_create(const wd_spread_def *def);
void wd_spread_destroy(wd_spread *spread);

/* Around a round, in which nothing else may change the world. No iteration or `begin` is open. */
void wd_spread_begin(wd_spread *spread);
void wd_spread_end(wd_spread *spread);

/* Runs passes together, of which none may write what another reads or writes. Those that fail are
 * undone. It may be called again in the round, until one has applied its queue. */
void wd_spread_run(wd_spread *spread, wd_pass *passes, size_t count);

/* Applies what a pass has queued. If any of that fails, so does the pass, and it is undone. */
void wd_spread_apply(wd_spread *spread, wd_pass *pass);

/* For `each`, as the wd_chunk functions of module.h. Whatever is refused fails the pass. */
const void *wd_share_read(wd_share *share, const char *component);
void *wd_share_write(wd_share *share, const char *component);
const void *wd_share_get(wd_share *share, wd_entity entity, const char *component);
double wd_share_random(wd_share *share, uint32_t row);

typedef enum wd_deed {
    WD_DEED_WITH, /* a value for the creation that follows */
    WD_DEED_CREATE,
    WD_DEED_SET,
    WD_DEED_REMOVE,
    WD_DEED_DESTROY
} wd_deed;

void wd_share_queue(wd_share *share, wd_deed deed, wd_entity entity, const char *component,
                    const void *value);

#endif
