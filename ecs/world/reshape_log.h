/* The bounded log of entities that were created or destroyed, or gained or lost something.
 * world/changes.h says how it is read. */
#ifndef WORLD_RESHAPE_LOG_H
#define WORLD_RESHAPE_LOG_H

#include "base/ids.h"
#include "worldd/world.h"

typedef struct wd_reshape_log {
    wd_ids entities;
    uint64_t dropped; /* from its front */
    uint64_t seen;    /* the newest cursor's position, plus one; zero before any */
} wd_reshape_log;

static inline uint64_t wd_reshape_log_end(const wd_reshape_log *log) {
    return log->dropped + log->entities.count;
}

/* The same, for a reader that will go on from there. */
static inline uint64_t wd_reshape_log_follow(wd_reshape_log *log) {
    log->seen = wd_reshape_log_end(log) + 1;
    return log->seen - 1;
}

void wd_reshaped_append(wd_world *world, wd_entity entity);

#endif
