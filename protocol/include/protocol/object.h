/* Reading unpacked MessagePack. */
#ifndef PROTOCOL_OBJECT_H
#define PROTOCOL_OBJECT_H

#include <msgpack.h>

#include "base/buffer.h"
#include "worldd/error.h"

/* `packed` must be one value that passed the frame scan or that this program packed; no bytes give
 * nil. The result points into both `packed` and `zone`. */
bool wd_object_unpack(wd_bytes packed, msgpack_zone *zone, msgpack_object *object);

/* NULL counts as nil here and below, so that something left out and a nil are the same. */
static inline bool wd_object_is_nil(const msgpack_object *object) {
    return !object || object->type == MSGPACK_OBJECT_NIL;
}

static inline bool wd_object_is(const msgpack_object *object, msgpack_object_type type) {
    return object && object->type == type;
}

/* Str or bin: some clients send every name as bin. */
static inline bool wd_object_text(const msgpack_object *object, wd_bytes *text) {
    if (object && object->type == MSGPACK_OBJECT_STR) {
        *text = (wd_bytes){object->via.str.ptr, object->via.str.size};
        return true;
    }
    if (object && object->type == MSGPACK_OBJECT_BIN) {
        *text = (wd_bytes){object->via.bin.ptr, object->via.bin.size};
        return true;
    }
    return false;
}

bool wd_object_equals_text(const msgpack_object *object, const char *text);

/* Any number, exactly: a long double holds every 64-bit integer. */
bool wd_object_number(const msgpack_object *object, long double *number);

/* A whole number that is not negative; a whole float will do. */
bool wd_object_uint(const msgpack_object *object, uint64_t *number);

/* The value under a key; NULL if it is nil, or there is no such key, or this is no map. */
const msgpack_object *wd_object_get(const msgpack_object *map, const char *key);

/* "a string", "a list", "nil" and so on, for messages. */
const char *wd_object_kind(const msgpack_object *object);

/* Checks that `map` is nil, empty, or a map with no key twice and none but those in `keys`, which
 * are separated by spaces. `what` names it in the message, as in "the options of create". */
bool wd_object_check_keys(const msgpack_object *map, const char *keys, const char *what,
                          wd_error *error);

/* Takes the next word from a list such as `keys`; false after the last. */
bool wd_next_word(const char **words, wd_bytes *word);

#endif
