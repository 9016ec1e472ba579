/* The `target` of a method: an entity, a list of entities or a query. */
#ifndef ENGINE_TARGET_H
#define ENGINE_TARGET_H

#include "methods/call.h"

typedef struct wd_target {
    wd_entities entities;
    wd_entity only;
    wd_ids many;
} wd_target;

/* Free it even if this fails, and do not move it. */
bool wd_target_read(wd_call *call, const msgpack_object *object, wd_target *target);

static inline void wd_target_free(wd_target *target) {
    if (target->many.items) {
        wd_vector_free(&target->many);
    }
}

#endif
