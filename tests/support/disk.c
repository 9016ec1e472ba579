#include "support/disk.h"

void disk_write(disk *self, const wd_commit *commit) {
    if (commit->snapshot) {
        disk_wipe(self);
    }
    for (size_t i = 0; i < commit->part_count; i++) {
        wd_buffer part = {0};
        wd_buffer_append(&part, commit->parts[i].data, commit->parts[i].size);
        wd_vector_push(&self->parts, part);
    }
    self->tick = commit->tick;
}

wd_engine *disk_open(const disk *self, const wd_engine_def *def, wd_now now, wd_error *error) {
    wd_engine *engine = wd_engine_create(def);
    bool ok = true;
    for (size_t i = 0; ok && i < self->parts.count; i++) {
        ok = wd_engine_restore(engine, wd_buffer_bytes(&self->parts.items[i]), error);
    }
    if (ok && wd_engine_start(engine, now, error)) {
        return engine;
    }
    wd_engine_destroy(engine);
    return NULL;
}

void disk_wipe(disk *self) {
    for (size_t i = 0; i < self->parts.count; i++) {
        wd_buffer_free(&self->parts.items[i]);
    }
    wd_vector_free(&self->parts);
}
