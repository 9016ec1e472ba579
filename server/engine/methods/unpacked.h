/* MessagePack that the engine kept, unpacked for a while. */
#ifndef ENGINE_UNPACKED_H
#define ENGINE_UNPACKED_H

#include "protocol/object.h"

typedef struct wd_unpacked {
    msgpack_zone zone;
    msgpack_object object;
} wd_unpacked;

/* The result points into `packed`, and is nil if that is empty or damaged. */
static inline const msgpack_object *wd_unpack(wd_unpacked *into, wd_bytes packed) {
    WD_CHECK(msgpack_zone_init(&into->zone, 512));
    if (!wd_object_unpack(packed, &into->zone, &into->object)) {
        into->object.type = MSGPACK_OBJECT_NIL;
    }
    return &into->object;
}

static inline void wd_unpacked_free(wd_unpacked *unpacked) {
    msgpack_zone_destroy(&unpacked->zone);
}

#endif
