/* A wd_data is a msgpack_object whose strings each have a zero byte after them. */
#ifndef CLIENT_DATA_H
#define CLIENT_DATA_H

#include "protocol/object.h"
#include "worldd/client.h"

static inline const msgpack_object *wd_data_object(const wd_data *data) {
    static const msgpack_object nil = {.type = MSGPACK_OBJECT_NIL};
    return data ? (const msgpack_object *)data : &nil;
}

/* Only for an object that came from wd_object_own, or a part of one. */
static inline const wd_data *wd_data_of(const msgpack_object *object) {
    return (const wd_data *)object;
}

/* A deep copy, with all that it points to in one allocation. */
msgpack_object wd_object_own(const msgpack_object *object);
void wd_object_disown(const msgpack_object *owned);

bool wd_object_equal(const msgpack_object *a, const msgpack_object *b);

/* Copies it. NULL gives a nil. */
wd_data *wd_data_from_object(const msgpack_object *object);

static inline msgpack_object wd_object_of_text(wd_bytes text) {
    return (msgpack_object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, text.data}};
}

static inline msgpack_object wd_object_of_uint(uint64_t number) {
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = number};
}

static inline msgpack_object wd_object_of_int(int64_t number) {
    return number >= 0 ? wd_object_of_uint((uint64_t)number)
                       : (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, .via.i64 = number};
}

static inline msgpack_object wd_object_of_double(double number) {
    return (msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
}

static inline msgpack_object wd_object_of_bool(bool truth) {
    return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = truth};
}

/* No items unless it is a list. */
static inline msgpack_object_array wd_object_items(const msgpack_object *list) {
    return wd_object_is(list, MSGPACK_OBJECT_ARRAY) ? list->via.array : (msgpack_object_array){0};
}

/* No pairs unless it is a map. */
static inline msgpack_object_map wd_object_pairs(const msgpack_object *map) {
    return wd_object_is(map, MSGPACK_OBJECT_MAP) ? map->via.map : (msgpack_object_map){0};
}

#endif
