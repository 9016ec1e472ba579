/* A numbered run of commits, each made of opaque parts, that outlives the process.
 *
 * One thread at a time may use a store, and every call may block. Each failure is a
 * WD_STORAGE_ERROR that names the store, after which it may be used again. */
#ifndef PERSISTENCE_STORE_H
#define PERSISTENCE_STORE_H

#include "base/buffer.h"
#include "worldd/error.h"

typedef struct wd_store wd_store;

typedef struct wd_store_commit {
    uint64_t sequence; /* one more than the last; the first is 1 */
    uint64_t tick;
    bool snapshot;     /* it stands alone, so what came before goes, except kept points */
    const char *label; /* of a snapshot to keep, in place of any with this label; or NULL */
    const wd_bytes *parts;
    size_t part_count;
    const char *dropped_label; /* of a point that this snapshot makes an automatic one; or NULL */
} wd_store_commit;

/* `part` has passed its checksum, and lasts until the call returns. */
typedef bool wd_store_reader(void *context, wd_bytes part, wd_error *error);

typedef struct wd_store_ops {
    bool (*load)(wd_store *store, wd_store_reader *reader, void *context, uint64_t *last_sequence,
                 wd_error *error);
    bool (*commit)(wd_store *store, const wd_store_commit *commit, wd_error *error);
    void (*close)(wd_store *store);
} wd_store_ops;

struct wd_store {
    const wd_store_ops *ops;

    /* Set by a load: this is a copy, or a promoted standby's, so later commits may have been made
     * elsewhere. It stays so until a commit is made here. */
    bool may_be_behind;

    /* Set by a load or a commit: a snapshot may not fit. */
    bool is_short_of_space;
};

/* Reads the newest snapshot's parts and then each later commit's, in order, and changes nothing.
 * `last_sequence` is zero if nothing was ever committed. */
static inline bool wd_store_load(wd_store *store, wd_store_reader *reader, void *context,
                                 uint64_t *last_sequence, wd_error *error) {
    return store->ops->load(store, reader, context, last_sequence, error);
}

/* True once all of it is on disk. After a failure either all of it is stored or none is, and nobody
 * knows which: load to find out, or commit the same again, which is harmless. Only a load
 * gets past WD_CONFLICT, which says that someone else has had the store meanwhile. WD_NOT_FOUND
 * says that the earlier commits are gone, and that a snapshot with this number would be taken. */
static inline bool wd_store_write(wd_store *store, const wd_store_commit *commit, wd_error *error) {
    return store->ops->commit(store, commit, error);
}

/* Frees it. */
static inline void wd_store_close(wd_store *store) {
    store->ops->close(store);
}

#endif
