#include "base/error_fields.h"
#include "base/text.h"
#include "protocol/codec.h"
#include "protocol/pack.h"

typedef struct canoniser {
    const wd_decoder *decoder;
    const char *name;
    wd_buffer *out;
    wd_error *error;
} canoniser;

typedef struct packed_pair {
    wd_bytes key;
    size_t size_bytes; /* with its value */
} packed_pair;

static int compare_keys(const void *a, const void *b) {
    return wd_bytes_compare(((const packed_pair *)a)->key, ((const packed_pair *)b)->key);
}

/* The pairs are the last bytes of the output, from `start` on. */
static bool sort_pairs(const canoniser *self, size_t start, packed_pair *pairs, size_t count) {
    wd_buffer unsorted = {0};
    wd_buffer_append(&unsorted, self->out->data + start, self->out->size - start);
    for (size_t i = 0, at = 0; i < count; at += pairs[i++].size_bytes) {
        pairs[i].key.data = unsorted.data + at;
    }
    wd_sort(pairs, count, sizeof *pairs, compare_keys);
    self->out->size = start;
    bool distinct = true;
    for (size_t i = 0; i < count; i++) {
        distinct &= i == 0 || compare_keys(&pairs[i - 1], &pairs[i]) != 0;
        wd_buffer_append(self->out, pairs[i].key.data, pairs[i].size_bytes);
    }
    wd_buffer_free(&unsorted);
    return distinct ||
           wd_fail(self->error, WD_BAD_VALUE, "a map in %s has a key twice", self->name);
}

static bool canonise(const canoniser *self, const msgpack_object *object, size_t depth);

static bool canonise_map(const canoniser *self, msgpack_object_map map, size_t depth) {
    wd_pack_map(self->out, map.size);
    size_t start = self->out->size;
    packed_pair *pairs = wd_alloc_zeroed(map.size + 1, sizeof *pairs);
    bool ok = true;
    for (size_t i = 0; ok && i < map.size; i++) {
        size_t pair_start = self->out->size;
        ok = canonise(self, &map.ptr[i].key, depth);
        pairs[i].key.size = self->out->size - pair_start;
        ok = ok && canonise(self, &map.ptr[i].val, depth);
        pairs[i].size_bytes = self->out->size - pair_start;
    }
    ok = ok && (map.size < 2 || sort_pairs(self, start, pairs, map.size));
    free(pairs);
    return ok;
}

static bool canonise_string(const canoniser *self, wd_bytes text) {
    bool is_text = wd_text_is_utf8(text);
    (is_text ? wd_pack_str : wd_pack_bin)(self->out, text);
    return is_text || self->decoder->from_script ||
           wd_fail(self->error, WD_BAD_VALUE, "a string in %s is not valid UTF-8", self->name);
}

static bool canonise(const canoniser *self, const msgpack_object *object, size_t depth) {
    bool nests = object->type == MSGPACK_OBJECT_ARRAY || object->type == MSGPACK_OBJECT_MAP;
    if (nests && depth >= self->decoder->limits->value_depth) {
        return wd_fail_limit(self->error, WD_TOO_LARGE, "value_depth",
                             "%s nests over %" PRIu64 " deep", self->name,
                             self->decoder->limits->value_depth);
    }
    switch (object->type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: wd_pack_f64(self->out, object->via.f64); return true;
    case MSGPACK_OBJECT_STR:
        return canonise_string(self, (wd_bytes){object->via.str.ptr, object->via.str.size});
    case MSGPACK_OBJECT_MAP: return canonise_map(self, object->via.map, depth + 1);
    case MSGPACK_OBJECT_ARRAY:
        wd_pack_array(self->out, object->via.array.size);
        for (size_t i = 0; i < object->via.array.size; i++) {
            if (!canonise(self, &object->via.array.ptr[i], depth + 1)) {
                return false;
            }
        }
        return true;
    default: wd_pack_object(self->out, object); return true;
    }
}

bool wd_decode_any(const wd_decoder *decoder, const msgpack_object *object, const char *name,
                   size_t depth, wd_buffer *out, wd_error *error) {
    return wd_object_is_nil(object) ||
           canonise(&(canoniser){decoder, name, out, error}, object, depth);
}
