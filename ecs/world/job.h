/* A run of one loop's batches. While it runs, it writes only to itself and to its own blocks of the
 * columns that the loop declared. */
#ifndef WORLD_JOB_H
#define WORLD_JOB_H

#include "world.h"
#include "world/parallel.h"

/* A batch, and where it lies. It is the only one in its block. */
typedef struct wd_job_batch {
    wd_batch batch;
    wd_place place;
} wd_job_batch;

/* Rows of one block of a column that were, or may be, overwritten. */
typedef struct wd_overwrite {
    wd_table *table;
    wd_column *column;
    uint32_t first_row, rows;
    wd_block block;
    bool has_stamps; /* the rows had their own, which may be overwritten */
    size_t saved_at; /* of the old values, and then those stamps */
} wd_overwrite;

typedef WD_VECTOR(wd_overwrite) wd_overwrites;

struct wd_job {
    wd_world *world;
    const wd_parallel_for *loop;
    const wd_job_batch *piece, *end;

    wd_overwrites lent; /* of the batch in hand, saved in `baselines` */
    wd_buffer baselines;
    wd_overwrites changed; /* saved in `saved` */
    wd_buffer saved;
    wd_buffer queue;
    size_t peak_bytes; /* of those two, since it was last trimmed */

    bool has_drawn;
    uint32_t draws[WD_BLOCK_ROWS];
    void *decoy;

    bool failed;
    wd_entity culprit;
    wd_error error;
    uint64_t work_ns;
};

/* On any thread. It stops at the first batch that fails. */
void wd_job_run(wd_job *job);

/* Keeps the first failure. */
void wd_job_refuse(wd_job *job, const char *format, const char *name) __attribute__((cold));

/* The rest are for the world's thread. */
void wd_job_stamp_columns(const wd_job *job);
void wd_job_undo(const wd_job *job);
bool wd_job_apply(const wd_job *job, wd_error *error);

void wd_job_reset(wd_job *job);

/* Gives back memory that it has not needed since the last time. */
void wd_job_trim(wd_job *job);
void wd_job_free(wd_job *job);

#endif
