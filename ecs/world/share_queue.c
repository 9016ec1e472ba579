/* A share's structural changes. They hold no blobs, whose counts only one thread may touch. */
#include "share.h"

typedef struct record {
    wd_deed deed;
    wd_component component;
    wd_entity entity;
    size_t value_bytes; /* zero for the default */
    _Alignas(8) uint8_t value[];
} record;

static size_t size_of(size_t value_bytes) {
    return sizeof(record) + wd_align_up(value_bytes, 8);
}

void wd_share_queue(wd_share *share, wd_deed deed, wd_entity entity, const char *component,
                    const void *value) {
    bool names_one = deed != WD_DEED_CREATE && deed != WD_DEED_DESTROY;
    const wd_registration *found =
        component ? wd_names_find(&share->world->schema.components, wd_bytes_of(component)) : NULL;
    if (!share->pass->access.queues) {
        wd_share_refuse(share, "it queues a change, but does not declare %s", "queues");
    } else if (names_one && !found) {
        wd_share_refuse(share, "it queues a change of %s, but there is no such component",
                        component);
    } else if (found && value && found->type->has_blobs) {
        wd_share_refuse(share, "it queues a value of %s, which is not of a fixed size", component);
    } else {
        size_t value_bytes = found && value ? found->type->size : 0;
        record *added = (record *)wd_buffer_extend(&share->queue, size_of(value_bytes));
        *added = (record){deed, found ? found->id : 0, entity, value_bytes};
        if (value_bytes) {
            memcpy(added->value, value, value_bytes);
        }
    }
}

typedef WD_VECTOR(wd_value) values;

static bool apply(wd_world *world, const record *change, values *gathered, wd_error *error) {
    wd_value value = {change->component, change->value_bytes ? change->value : NULL};
    if (change->deed == WD_DEED_WITH) {
        wd_vector_push(gathered, value);
        return true;
    }
    if (change->deed == WD_DEED_CREATE) {
        size_t count = gathered->count;
        gathered->count = 0;
        return wd_entity_create(world, gathered->items, count, error) != 0;
    }
    if (!wd_entity_alive(world, change->entity)) {
        return true;
    }
    switch (change->deed) {
    case WD_DEED_SET: return wd_entity_set(world, change->entity, &value, 1, error);
    case WD_DEED_REMOVE: return wd_entity_remove(world, change->entity, &value.component, 1, error);
    default: return wd_entity_destroy(world, change->entity, error);
    }
}

bool wd_share_apply(const wd_share *share, wd_error *error) {
    values gathered = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < share->queue.size;) {
        const record *change = (const record *)(share->queue.data + at);
        ok = apply(share->world, change, &gathered, error);
        at += size_of(change->value_bytes);
    }
    wd_vector_free(&gathered);
    return ok;
}
