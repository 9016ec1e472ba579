/* Reading and comparing data. */
#include <math.h>

#include "data/data.h"

wd_data_kind wd_data_kind_of(const wd_data *data) {
    switch (wd_data_object(data)->type) {
    case MSGPACK_OBJECT_NIL: return WD_DATA_NIL;
    case MSGPACK_OBJECT_BOOLEAN: return WD_DATA_BOOL;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return WD_DATA_INTEGER;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return WD_DATA_FLOAT;
    case MSGPACK_OBJECT_STR: return WD_DATA_STRING;
    case MSGPACK_OBJECT_BIN: return WD_DATA_BYTES;
    case MSGPACK_OBJECT_ARRAY: return WD_DATA_LIST;
    case MSGPACK_OBJECT_MAP: return WD_DATA_MAP;
    default: return WD_DATA_EXTENSION;
    }
}

size_t wd_data_count(const wd_data *list_or_map) {
    const msgpack_object *object = wd_data_object(list_or_map);
    return wd_object_items(object).size + wd_object_pairs(object).size;
}

const wd_data *wd_data_at(const wd_data *list_or_map, size_t position) {
    const msgpack_object *object = wd_data_object(list_or_map);
    if (position >= wd_data_count(list_or_map)) {
        return NULL;
    }
    return wd_data_of(object->type == MSGPACK_OBJECT_MAP ? &object->via.map.ptr[position].val
                                                         : &object->via.array.ptr[position]);
}

const wd_data *wd_data_key(const wd_data *map, size_t position) {
    msgpack_object_map pairs = wd_object_pairs(wd_data_object(map));
    return position < pairs.size ? wd_data_of(&pairs.ptr[position].key) : NULL;
}

static const wd_data *step_into(const wd_data *data, wd_bytes step) {
    if (wd_data_kind_of(data) == WD_DATA_LIST) {
        bool digits = step.size > 0 && strspn(step.data, "0123456789") == step.size;
        return digits ? wd_data_at(data, strtoull(step.data, NULL, 10)) : NULL;
    }
    msgpack_object_map pairs = wd_object_pairs(wd_data_object(data));
    for (size_t i = 0; i < pairs.size; i++) {
        wd_bytes key;
        if (wd_object_text(&pairs.ptr[i].key, &key) && wd_bytes_equal(key, step)) {
            return wd_data_of(&pairs.ptr[i].val);
        }
    }
    return NULL;
}

const wd_data *wd_data_get(const wd_data *data, const char *path) {
    while (data && *path) {
        size_t length = strcspn(path, ".");
        data = step_into(data, (wd_bytes){path, length});
        path += length + (path[length] == '.');
    }
    return data;
}

bool wd_data_bool(const wd_data *data) {
    return wd_data_kind_of(data) == WD_DATA_BOOL && wd_data_object(data)->via.boolean;
}

static long double clamped(const wd_data *data, long double lowest, long double highest) {
    long double number;
    if (!wd_object_number(wd_data_object(data), &number) || isnan(number)) {
        return 0;
    }
    return WD_MIN(WD_MAX(number, lowest), highest);
}

int64_t wd_data_int(const wd_data *data) {
    return (int64_t)clamped(data, INT64_MIN, INT64_MAX);
}

uint64_t wd_data_uint(const wd_data *data) {
    return (uint64_t)clamped(data, 0, UINT64_MAX);
}

double wd_data_float(const wd_data *data) {
    long double number;
    return wd_object_number(wd_data_object(data), &number) ? (double)number : 0;
}

const char *wd_data_text(const wd_data *data) {
    wd_bytes text;
    return wd_object_text(wd_data_object(data), &text) ? text.data : "";
}

size_t wd_data_size_bytes(const wd_data *data) {
    wd_bytes text;
    return wd_object_text(wd_data_object(data), &text) ? text.size : 0;
}

static bool lists_equal(msgpack_object_array a, msgpack_object_array b) {
    bool equal = a.size == b.size;
    for (size_t i = 0; equal && i < a.size; i++) {
        equal = wd_object_equal(&a.ptr[i], &b.ptr[i]);
    }
    return equal;
}

/* The search starts at the same position, where the key nearly always is. */
static const msgpack_object *value_under(msgpack_object_map map, const msgpack_object *key,
                                         size_t likely_position) {
    for (size_t i = 0; i < map.size; i++) {
        const msgpack_object_kv *pair = &map.ptr[(likely_position + i) % map.size];
        if (wd_object_equal(&pair->key, key)) {
            return &pair->val;
        }
    }
    return NULL;
}

static bool maps_equal(msgpack_object_map a, msgpack_object_map b) {
    bool equal = a.size == b.size;
    for (size_t i = 0; equal && i < a.size; i++) {
        const msgpack_object *other = value_under(b, &a.ptr[i].key, i);
        equal = other && wd_object_equal(&a.ptr[i].val, other);
    }
    return equal;
}

bool wd_object_equal(const msgpack_object *a, const msgpack_object *b) {
    long double x, y;
    if (wd_object_number(a, &x) && wd_object_number(b, &y)) {
        return x == y || (isnan(x) && isnan(y));
    }
    if (a->type != b->type) {
        return false;
    }
    switch (a->type) {
    case MSGPACK_OBJECT_ARRAY: return lists_equal(a->via.array, b->via.array);
    case MSGPACK_OBJECT_MAP: return maps_equal(a->via.map, b->via.map);
    default: return msgpack_object_equal(*a, *b);
    }
}

bool wd_data_equal(const wd_data *a, const wd_data *b) {
    return wd_object_equal(wd_data_object(a), wd_data_object(b));
}
