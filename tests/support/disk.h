/* A store in memory: the parts of the newest snapshot, and of each commit since. */
#ifndef SUPPORT_DISK_H
#define SUPPORT_DISK_H

#include "engine/engine.h"

typedef struct disk {
    WD_VECTOR(wd_buffer) parts;
    uint64_t tick;
} disk;

void disk_write(disk *self, const wd_commit *commit);

/* Makes an engine, gives it what is stored and starts it. NULL if that fails. */
wd_engine *disk_open(const disk *self, const wd_engine_def *def, wd_now now, wd_error *error);

void disk_wipe(disk *self);

#endif
