#include "support.h"

wd_error error;
wd_buffer out;
static msgpack_zone *zone;

void set_up(void) {
    zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
}

void tear_down(void) {
    msgpack_zone_free(zone);
    wd_buffer_free(&out);
}

const msgpack_object *unpacked(wd_bytes packed) {
    msgpack_object *object = msgpack_zone_malloc(zone, sizeof *object);
    cr_assert(wd_object_unpack(packed, zone, object));
    return object;
}
