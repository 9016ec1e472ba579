#include "protocol/object.h"

#include <errno.h>
#include <float.h>

#include "base/text.h"
#include "protocol/frame.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

static bool is_whole(wd_bytes packed) {
    wd_frame_limits limits = {packed.size, WD_DEEPEST_MESSAGE - 1, packed.size};
    return wd_frame_scan(&(wd_scanner){0}, packed, &limits, &(size_t){0}, NULL) == WD_SCAN_WHOLE;
}

bool wd_object_unpack(wd_bytes packed, msgpack_zone *zone, msgpack_object *object) {
    size_t offset = 0;
    *object = (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    msgpack_unpack_return status =
        packed.size ? msgpack_unpack(packed.data, packed.size, &offset, zone, object)
                    : MSGPACK_UNPACK_SUCCESS;
    /* msgpack-c says the same of too deep a value, and of a head that claims more than follows. */
    if (status == MSGPACK_UNPACK_NOMEM_ERROR && errno == ENOMEM && is_whole(packed)) {
        wd_abort(__FILE__, __LINE__, "out of memory");
    }
    return status == MSGPACK_UNPACK_SUCCESS;
}

bool wd_object_equals_text(const msgpack_object *object, const char *text) {
    wd_bytes found;
    return wd_object_text(object, &found) && wd_bytes_equal(found, wd_bytes_of(text));
}

bool wd_object_number(const msgpack_object *object, long double *number) {
    switch (object ? object->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER: *number = (long double)object->via.u64; return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: *number = (long double)object->via.i64; return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: *number = object->via.f64; return true;
    default: return false;
    }
}

bool wd_object_uint(const msgpack_object *object, uint64_t *number) {
    if (wd_object_is(object, MSGPACK_OBJECT_POSITIVE_INTEGER)) {
        *number = object->via.u64;
        return true;
    }
    long double exact;
    if (!wd_object_number(object, &exact) || !(exact >= 0 && exact < 0x1p64L) ||
        (long double)(uint64_t)exact != exact) {
        return false;
    }
    *number = (uint64_t)exact;
    return true;
}

const msgpack_object *wd_object_get(const msgpack_object *map, const char *key) {
    for (size_t i = 0; wd_object_is(map, MSGPACK_OBJECT_MAP) && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (wd_object_equals_text(&pair->key, key)) {
            return wd_object_is_nil(&pair->val) ? NULL : &pair->val;
        }
    }
    return NULL;
}

const char *wd_object_kind(const msgpack_object *object) {
    switch (object ? object->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_NIL: return "nil";
    case MSGPACK_OBJECT_BOOLEAN: return "a boolean";
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return "an integer";
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return "a negative integer";
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return "a float";
    case MSGPACK_OBJECT_STR: return "a string";
    case MSGPACK_OBJECT_BIN: return "bytes";
    case MSGPACK_OBJECT_ARRAY: return "a list";
    case MSGPACK_OBJECT_MAP: return "a map";
    default: return "an extension value";
    }
}

bool wd_next_word(const char **words, wd_bytes *word) {
    *words += strspn(*words, " ");
    *word = (wd_bytes){*words, strcspn(*words, " ")};
    *words += word->size;
    return word->size > 0;
}

static int word_position(const char *words, wd_bytes wanted) {
    wd_bytes word;
    for (int position = 0; wd_next_word(&words, &word); position++) {
        if (wd_bytes_equal(word, wanted)) {
            return position;
        }
    }
    return -1;
}

static bool refuse_key(wd_bytes key, const char *keys, const char *what, wd_error *error) {
    wd_hint hint = {.wrong = key};
    wd_bytes word;
    for (const char *rest = keys; wd_next_word(&rest, &word);) {
        wd_hint_offer_bytes(&hint, word);
    }
    return wd_fail(error, WD_BAD_REQUEST, "unknown key '%.*s' in %s (known: %s)%s", WD_SHOW(key),
                   what, *keys ? keys : "none", wd_hint_words(&hint));
}

bool wd_object_check_keys(const msgpack_object *map, const char *keys, const char *what,
                          wd_error *error) {
    if (wd_object_is_nil(map) || (map->type == MSGPACK_OBJECT_ARRAY && map->via.array.size == 0)) {
        return true;
    }
    if (map->type != MSGPACK_OBJECT_MAP) {
        return wd_fail(error, WD_BAD_REQUEST, "%s must be a map, not %s", what,
                       wd_object_kind(map));
    }
    uint64_t seen = 0;
    for (size_t i = 0; i < map->via.map.size; i++) {
        wd_bytes key;
        if (!wd_object_text(&map->via.map.ptr[i].key, &key)) {
            return wd_fail(error, WD_BAD_REQUEST, "a key in %s must be a string, not %s", what,
                           wd_object_kind(&map->via.map.ptr[i].key));
        }
        int position = word_position(keys, key);
        if (position < 0) {
            return refuse_key(key, keys, what, error);
        }
        if (seen >> position & 1) {
            return wd_fail(error, WD_BAD_REQUEST, "'%.*s' is given twice in %s", WD_SHOW(key),
                           what);
        }
        seen |= UINT64_C(1) << position;
    }
    return true;
}
