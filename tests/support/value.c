#include "support/value.h"

#include <math.h>

#include "base/arena.h"
#include "data/data.h"
#include "protocol/frame.h"

enum { SOMETHING = 0x40, IN_ANY_ORDER, AT_LEAST, FIRST_CAPACITY = 4, ZONE_BYTES = 1 << 16 };

/* One test runs in a process, so these need not be handed to every line that makes a value. */
static msgpack_zone *fleeting;
static wd_arena lasting;

static msgpack_zone *zone(void) {
    return fleeting ? fleeting : (fleeting = msgpack_zone_new(ZONE_BYTES));
}

static void *room(size_t size_bytes) {
    return msgpack_zone_malloc(zone(), wd_align_up(size_bytes, sizeof(void *)));
}

/* The capacity is the next power of two, so it need not be stored. */
static void *grown(void *items, size_t count, size_t item_bytes) {
    if (count == 0) {
        return room(FIRST_CAPACITY * item_bytes);
    }
    bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return is_full ? memcpy(room(2 * count * item_bytes), items, count * item_bytes) : items;
}

void push(value *list, value last) {
    msgpack_object_array *items = &list->via.array;
    items->ptr = grown(items->ptr, items->size, sizeof *items->ptr);
    items->ptr[items->size++] = last;
}

void put_pair(value *map, value key, value under) {
    msgpack_object_map *pairs = &map->via.map;
    pairs->ptr = grown(pairs->ptr, pairs->size, sizeof *pairs->ptr);
    pairs->ptr[pairs->size++] = (msgpack_object_kv){key, under};
}

value list_of(const value *items, size_t count) {
    value list = NO_ITEMS;
    for (size_t i = 0; i < count; i++) {
        push(&list, items[i]);
    }
    return list;
}

value map_of(const pair *pairs, size_t count) {
    value map = NO_PAIRS;
    for (size_t i = 0; i < count; i++) {
        put(&map, pairs[i].key, pairs[i].value);
    }
    return map;
}

value parsed(const char *json) {
    wd_data *data = wd_data_make(NULL, json, NULL);
    WD_CHECK(data);
    value kept = *keep(*wd_data_object(data));
    wd_data_free(data);
    return kept;
}

const value *find(value map, const char *key) {
    for (size_t i = 0; is_map(map) && i < map.via.map.size; i++) {
        if (says(map.via.map.ptr[i].key, key)) {
            return &map.via.map.ptr[i].val;
        }
    }
    return NULL;
}

value something(void) {
    return (value){.type = (msgpack_object_type)SOMETHING};
}

value in_any_order(value list) {
    list.type = (msgpack_object_type)IN_ANY_ORDER;
    return list;
}

value at_least(value map) {
    map.type = (msgpack_object_type)AT_LEAST;
    return map;
}

/* Each search starts where the last one ended, since the orders mostly agree. */
static bool has_pairs(msgpack_object_map wanted, msgpack_object_map actual, double tolerance) {
    for (size_t i = 0, at = 0; i < wanted.size; i++, at++) {
        size_t tried = 0;
        for (; tried < actual.size; tried++, at++) {
            at = at < actual.size ? at : 0;
            if (same(wanted.ptr[i].key, actual.ptr[at].key)) {
                break;
            }
        }
        if (tried == actual.size ||
            !same_within(wanted.ptr[i].val, actual.ptr[at].val, tolerance)) {
            return false;
        }
    }
    return true;
}

/* The wanted items all differ, so each needs one of its own. */
static bool has_items(msgpack_object_array wanted, msgpack_object_array actual) {
    for (size_t i = 0, at = 0; i < wanted.size; i++, at++) {
        size_t tried = 0;
        for (; tried < actual.size && !same(wanted.ptr[i], actual.ptr[at % actual.size]); at++) {
            tried++;
        }
        if (tried == actual.size) {
            return false;
        }
    }
    return true;
}

bool same_within(value pattern, value actual, double tolerance) {
    switch ((int)pattern.type) {
    case SOMETHING: return !is_nil(actual);
    case AT_LEAST: return is_map(actual) && has_pairs(pattern.via.map, actual.via.map, tolerance);
    case IN_ANY_ORDER:
        return is_list(actual) && pattern.via.array.size == size_of(actual) &&
               has_items(pattern.via.array, actual.via.array);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return is_real(actual) && fabs(pattern.via.f64 - actual.via.f64) <= tolerance;
    default: break;
    }
    if (pattern.type != actual.type || size_of(pattern) != size_of(actual)) {
        return false;
    }
    switch (pattern.type) {
    case MSGPACK_OBJECT_MAP: return has_pairs(pattern.via.map, actual.via.map, tolerance);
    case MSGPACK_OBJECT_ARRAY:
        for (size_t i = 0; i < size_of(pattern); i++) {
            if (!same_within(item(pattern, i), item(actual, i), tolerance)) {
                return false;
            }
        }
        return true;
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BIN:
        return wd_bytes_equal((wd_bytes){pattern.via.str.ptr, pattern.via.str.size},
                              (wd_bytes){actual.via.str.ptr, actual.via.str.size});
    case MSGPACK_OBJECT_BOOLEAN: return pattern.via.boolean == actual.via.boolean;
    default: return is_nil(pattern) || pattern.via.u64 == actual.via.u64;
    }
}

bool unpack_next(wd_bytes stream, size_t *at, value *message) {
    if (*at == stream.size) {
        return false;
    }
    wd_bytes rest = {(const char *)stream.data + *at, stream.size - *at};
    wd_frame_limits limits = {1 << 30, WD_DEEPEST_MESSAGE, 1 << 30};
    size_t size_bytes;
    wd_scan scan = wd_frame_scan(&(wd_scanner){0}, rest, &limits, &size_bytes, NULL);
    WD_CHECK(scan != WD_SCAN_FAILED);
    if (scan == WD_SCAN_MORE) {
        return false;
    }
    *at += size_bytes;
    wd_bytes packed = {memcpy(room(size_bytes), rest.data, size_bytes), size_bytes};
    WD_CHECK(wd_object_unpack(packed, zone(), message));
    return true;
}

void *keep_room(size_t size_bytes) {
    return wd_arena_alloc(&lasting, size_bytes);
}

/* Patterns become the plain values that they are made from. */
static value kept_copy(value of) {
    value copy = of;
    switch ((int)of.type) {
    case SOMETHING: return text("(anything)");
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BIN:
        copy.via.str.ptr = wd_arena_copy(&lasting, of.via.str.ptr, of.via.str.size);
        return copy;
    case IN_ANY_ORDER:
    case MSGPACK_OBJECT_ARRAY:
        copy.type = MSGPACK_OBJECT_ARRAY;
        copy.via.array.ptr = keep_room(of.via.array.size * sizeof(value));
        for (size_t i = 0; i < of.via.array.size; i++) {
            copy.via.array.ptr[i] = kept_copy(of.via.array.ptr[i]);
        }
        return copy;
    case AT_LEAST:
    case MSGPACK_OBJECT_MAP:
        copy.type = MSGPACK_OBJECT_MAP;
        copy.via.map.ptr = keep_room(of.via.map.size * sizeof(msgpack_object_kv));
        for (size_t i = 0; i < of.via.map.size; i++) {
            copy.via.map.ptr[i].key = kept_copy(of.via.map.ptr[i].key);
            copy.via.map.ptr[i].val = kept_copy(of.via.map.ptr[i].val);
        }
        return copy;
    default: return copy;
    }
}

const value *keep(value of) {
    value *kept = keep_room(sizeof *kept);
    *kept = kept_copy(of);
    return kept;
}

const char *shown(value of) {
    char *json = wd_data_json(wd_data_of(keep(of)));
    const char *kept = wd_arena_strdup(&lasting, json);
    free(json);
    return kept;
}

void values_sweep(void) {
    msgpack_zone_clear(zone());
}

void values_free(void) {
    msgpack_zone_free(zone());
    fleeting = NULL;
    wd_arena_free(&lasting);
}
