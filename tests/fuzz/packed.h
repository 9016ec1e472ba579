/* Runs of MessagePack values, as inputs and outputs hold them. */
#ifndef FUZZ_PACKED_H
#define FUZZ_PACKED_H

#include "protocol/frame.h"
#include "protocol/message.h"

/* Takes the first value off `run`; false if it does not begin with a whole one. */
bool packed_take(wd_bytes *run, wd_bytes *value);

/* `value` must be whole. The result points into it and `zone`. */
const msgpack_object *packed_read(wd_bytes value, msgpack_zone *zone);

void packed_from_json(wd_buffer *out, const char *json);

/* Whether they pack to the same bytes. */
bool packed_alike(const msgpack_object *a, const msgpack_object *b);

/* Aborts unless the SDK reads back the JSON that it writes for this value. */
void packed_check_json(const msgpack_object *value);

#endif
