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

void wd_reshaped_append(wd_world *world, wd_entity entity);

#endif
