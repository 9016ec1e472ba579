/* The undo log: entries of any size, each followed by its tail, so that it is read backwards. */
#ifndef WORLD_UNDO_LOG_H
#define WORLD_UNDO_LOG_H

#include "base/buffer.h"
#include "worldd/world.h"

typedef struct wd_savepoint {
    size_t undo_bytes, queue_bytes, iter_depth;
} wd_savepoint;

typedef struct wd_undo_log {
    wd_buffer entries;
    WD_VECTOR(wd_savepoint) savepoints;
    bool owns;           /* an entry has work to do when it is committed */
    size_t peak_bytes;   /* since it was last tidied */
    size_t marked_bytes; /* the entries before this came before a mark */
} wd_undo_log;

/* An entry's function runs once, when it is undone; if it `owns` something, it otherwise runs when
 * it is committed. Fill the entry in before adding another. */
typedef void wd_entry_fn(wd_world *world, void *entry, bool undone);

typedef struct wd_entry_tail {
    wd_entry_fn *fn;
    uint32_t size_bytes;
    bool owns;
} wd_entry_tail;

static inline bool wd_undo_is_on(const wd_undo_log *log) {
    return log->savepoints.count > 0;
}

static inline void *wd_undo_add(wd_undo_log *log, wd_entry_fn *fn, size_t size_bytes, bool owns) {
    size_bytes = wd_align_up(size_bytes, 8);
    uint8_t *entry = wd_buffer_extend(&log->entries, size_bytes + sizeof(wd_entry_tail));
    *(wd_entry_tail *)(entry + size_bytes) = (wd_entry_tail){fn, (uint32_t)size_bytes, owns};
    log->owns |= owns;
    return entry;
}

/* Whether a mark saw the change that is being undone. If not, it never happened; if so, putting
 * the old value back is a change too. */
static inline bool wd_undoing_is_a_change(const wd_undo_log *log) {
    return log->entries.size < log->marked_bytes;
}

#endif
