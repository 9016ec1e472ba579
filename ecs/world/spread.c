#include "iter.h"
#include "share.h"

/* Waking a thread and waiting for it takes some tens of microseconds. Several shares for each
 * thread even out their speeds. */
enum { LEAST_SPREAD_NS = 100000, LEAST_SHARE_NS = 20000, SHARES_PER_THREAD = 8 };

enum { TRIM_EVERY_ROUNDS = 1024 };

struct wd_spread {
    wd_spread_def def;
    WD_VECTOR(wd_piece) pieces;
    WD_VECTOR(wd_share *) shares;
    size_t shares_used, first_job;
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

wd_spread *wd_spread_create(const wd_spread_def *def) {
    wd_spread *spread = WD_NEW(wd_spread);
    spread->def = *def;
    return spread;
}

void wd_spread_destroy(wd_spread *spread) {
    if (spread) {
        for (size_t i = 0; i < spread->shares.count; i++) {
            wd_share_free(spread->shares.items[i]);
        }
        wd_vector_free(&spread->shares);
        wd_vector_free(&spread->pieces);
        free(spread);
    }
}

/* The `begin` gives the round a stamp of its own, and keeps saved stamps from being rebased. */
void wd_spread_begin(wd_spread *spread) {
    WD_CHECK(!wd_undo_is_on(spread->def.world) && spread->def.world->iter_depth == 0);
    wd_world_begin(spread->def.world);
}

void wd_spread_end(wd_spread *spread) {
    for (size_t i = 0; i < spread->shares_used; i++) {
        wd_share_reset(spread->shares.items[i]);
    }
    spread->shares_used = 0;
    spread->rounds++;
    for (size_t i = 0; spread->rounds % TRIM_EVERY_ROUNDS == 0 && i < spread->shares.count; i++) {
        wd_share_trim(spread->shares.items[i]);
    }
    wd_world_commit(spread->def.world);
}

static void list_pieces(wd_spread *spread, wd_pass *pass) {
    WD_CHECK(!pass->filter.where_count && !pass->filter.near);
    pass->first_piece = spread->pieces.count;
    wd_iter *iter = wd_iter_begin_filter(spread->def.world, &pass->filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        wd_vector_push(&spread->pieces, (wd_piece){*batch, wd_iter_place(iter)});
    }
    wd_iter_end(iter, NULL);
    pass->piece_count = spread->pieces.count - pass->first_piece;
}

static uint64_t expected_ns(const wd_pass *pass) {
    return pass->piece_count * (pass->batch_ns ? pass->batch_ns : LEAST_SPREAD_NS);
}

static void cut(wd_spread *spread, wd_pass *pass, size_t most_shares) {
    size_t worthwhile = WD_MAX(expected_ns(pass) / LEAST_SHARE_NS, 1);
    pass->share_count = WD_MIN(WD_MIN(worthwhile, most_shares), pass->piece_count);
    pass->first_share = spread->shares_used;
    for (size_t i = 0; i < pass->share_count; i++) {
        if (spread->shares_used == spread->shares.count) {
            wd_vector_push(&spread->shares, WD_NEW(wd_share));
        }
        const wd_piece *pieces = spread->pieces.items + pass->first_piece;
        wd_share *share = spread->shares.items[spread->shares_used++];
        share->world = spread->def.world;
        share->pass = pass;
        share->piece = pieces + pass->piece_count * i / pass->share_count;
        share->end = pieces + pass->piece_count * (i + 1) / pass->share_count;
    }
}

static void run_share(void *jobs, size_t index) {
    const wd_spread *spread = jobs;
    wd_share *share = spread->shares.items[spread->first_job + index];
    uint64_t start_ns = spread->def.stopwatch_ns(spread->def.stopwatch_context);
    wd_share_run(share);
    share->work_ns = spread->def.stopwatch_ns(spread->def.stopwatch_context) - start_ns;
}

static const wd_share *share_of(const wd_spread *spread, const wd_pass *pass, size_t index) {
    return spread->shares.items[pass->first_share + index];
}

static void for_each_share(const wd_spread *spread, const wd_pass *pass,
                           void (*function)(const wd_share *share)) {
    for (size_t i = 0; i < pass->share_count; i++) {
        function(share_of(spread, pass, i));
    }
}

static void gather(const wd_spread *spread, wd_pass *pass) {
    pass->failed = false;
    pass->culprit = 0;
    pass->work_ns = 0;
    for (size_t i = 0; i < pass->share_count; i++) {
        const wd_share *share = share_of(spread, pass, i);
        pass->work_ns += share->work_ns;
        if (share->failed && !pass->failed) {
            pass->failed = true;
            pass->culprit = share->culprit;
            pass->error = share->error;
        }
    }
    if (pass->piece_count && !pass->failed) {
        pass->batch_ns = WD_MAX(pass->work_ns / pass->piece_count, 1);
    }
    for_each_share(spread, pass, pass->failed ? wd_share_undo : wd_share_stamp_columns);
}

void wd_spread_run(wd_spread *spread, wd_pass *passes, size_t count) {
    const wd_thread_pool *pool = &spread->def.pool;
    uint64_t total_ns = 0;
    spread->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        list_pieces(spread, &passes[i]);
        total_ns += expected_ns(&passes[i]);
    }
    bool is_spread = pool->count && total_ns >= LEAST_SPREAD_NS && spread->pieces.count > 1;
    spread->first_job = spread->shares_used;
    for (size_t i = 0; i < count; i++) {
        cut(spread, &passes[i], is_spread ? (pool->count + 1) * SHARES_PER_THREAD : 1);
    }
    size_t job_count = spread->shares_used - spread->first_job;
    size_t threads = is_spread ? pool->run(pool->context, run_share, spread, job_count) : 1;
    for (size_t i = 0; !is_spread && i < job_count; i++) {
        run_share(spread, i);
    }
    for (size_t i = 0; i < count; i++) {
        passes[i].threads = threads;
        gather(spread, &passes[i]);
    }
}

/* An index that the queue's changes consulted has seen values whose stamps are old again. */
static void tell_indexes(const wd_share *share) {
    for (size_t i = 0; i < share->changed.count; i++) {
        const wd_overwrite *was = &share->changed.items[i];
        bool is_indexed = share->world->holdings.items[was->column->component].indexed;
        for (uint32_t row = 0; is_indexed && row < was->rows; row++) {
            wd_note_reshaped(share->world, was->table->ids[was->first_row + row]);
        }
    }
}

void wd_spread_apply(wd_spread *spread, wd_pass *pass) {
    wd_world *world = spread->def.world;
    wd_world_begin(world);
    for (size_t i = 0; !pass->failed && i < pass->share_count; i++) {
        pass->failed = !wd_share_apply(share_of(spread, pass, i), &pass->error);
    }
    (pass->failed ? wd_world_undo : wd_world_commit)(world);
    if (pass->failed) {
        wd_fail(&pass->error, WD_SCRIPT_ERROR, "a queued change failed: %s", pass->error.message);
        for_each_share(spread, pass, wd_share_undo);
        for_each_share(spread, pass, tell_indexes);
    }
}
