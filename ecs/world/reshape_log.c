#include "reshape_log.h"

#include "world.h"

enum { SHORTEST_LOG = 65536 };

void wd_reshaped_append(wd_world *world, wd_entity entity) {
    wd_ids *log = &world->reshaped.entities;
    bool last_is_unseen =
        log->count && world->reshaped.dropped + log->count >= world->reshaped.seen;
    if (last_is_unseen && log->items[log->count - 1] == entity) {
        return;
    }
    /* Past this length, looking at every entity costs little more than reading the log. */
    if (log->count >= 2 * SHORTEST_LOG && log->count >= world->slots.entity_count / 2) {
        size_t dropped = log->count / 2;
        log->count -= dropped;
        memmove(log->items, log->items + dropped, log->count * sizeof *log->items);
        world->reshaped.dropped += dropped;
    }
    wd_vector_push(log, entity);
}

bool wd_changes_reshaped(const wd_world *world, wd_cursor since, const wd_entity **entities,
                         size_t *count) {
    bool reaches = since.log_position >= world->reshaped.dropped;
    size_t first =
        reaches ? since.log_position - world->reshaped.dropped : world->reshaped.entities.count;
    *count = world->reshaped.entities.count - first;
    *entities = *count ? world->reshaped.entities.items + first : NULL;
    return reaches;
}
