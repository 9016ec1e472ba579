/* A run of one pass's batches. While it runs, it writes only to itself and to its own blocks of the
 * columns that the pass declared. */
#ifndef WORLD_SHARE_H
#define WORLD_SHARE_H

#include "state.h"
#include "world/spread.h"

/* A batch, and where it lies. It is the only one in its block. */
typedef struct wd_piece {
    wd_batch batch;
    wd_place place;
} wd_piece;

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

struct wd_share {
    wd_world *world;
    const wd_pass *pass;
    const wd_piece *piece, *end;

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
void wd_share_run(wd_share *share);

/* Keeps the first failure. */
void wd_share_refuse(wd_share *share, const char *format, const char *name) __attribute__((cold));

/* The rest are for the world's thread. */
void wd_share_stamp_columns(const wd_share *share);
void wd_share_undo(const wd_share *share);
bool wd_share_apply(const wd_share *share, wd_error *error);

void wd_share_reset(wd_share *share);

/* Gives back memory that it has not needed since the last time. */
void wd_share_trim(wd_share *share);
void wd_share_free(wd_share *share);

#endif
