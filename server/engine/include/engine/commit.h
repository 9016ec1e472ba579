/* What an engine hands to a store, and is given back when it reopens. */
#ifndef ENGINE_COMMIT_H
#define ENGINE_COMMIT_H

#include "base/buffer.h"

/* The net change since the commit before or, as a snapshot, the whole world. It belongs to the
 * engine, which does not touch it until told that it is done, so another thread may read it. */
typedef struct wd_commit {
    uint64_t tick;
    bool snapshot;
    const char *label;     /* a snapshot to keep, in place of any with this label; or NULL */
    const wd_bytes *parts; /* opaque, about a megabyte each, to be given back in order */
    size_t part_count;
    const char *dropped_label; /* of a point that this snapshot makes an automatic one; or NULL */
} wd_commit;

#endif
