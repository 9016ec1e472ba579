#include "claims.h"

#include "protocol/pack.h"

static bool pack_object(json_t *object, uint64_t depth, wd_buffer *out) {
    wd_pack_map(out, json_object_size(object));
    for (void *it = json_object_iter(object); it; it = json_object_iter_next(object, it)) {
        wd_pack_text(out, json_object_iter_key(it));
        if (!wd_claims_pack(json_object_iter_value(it), depth, out)) {
            return false;
        }
    }
    return true;
}

static bool pack_array(json_t *array, uint64_t depth, wd_buffer *out) {
    wd_pack_array(out, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!wd_claims_pack(json_array_get(array, i), depth, out)) {
            return false;
        }
    }
    return true;
}

bool wd_claims_pack(json_t *value, uint64_t depth, wd_buffer *out) {
    switch (json_typeof(value)) {
    case JSON_OBJECT: return depth > 0 && pack_object(value, depth - 1, out);
    case JSON_ARRAY: return depth > 0 && pack_array(value, depth - 1, out);
    case JSON_STRING: wd_pack_text(out, json_string_value(value)); break;
    case JSON_INTEGER: wd_pack_int(out, json_integer_value(value)); break;
    case JSON_REAL: wd_pack_f64(out, json_real_value(value)); break;
    case JSON_TRUE:
    case JSON_FALSE: wd_pack_bool(out, json_is_true(value)); break;
    case JSON_NULL: wd_pack_nil(out); break;
    }
    return true;
}
