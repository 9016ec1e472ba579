/* MessagePack values that are built and compared in one line. A value is never changed once it is
 * shared. It lasts until the next values_sweep, or, if it was kept, until values_free. */
#ifndef SUPPORT_VALUE_H
#define SUPPORT_VALUE_H

#include "protocol/object.h"

typedef msgpack_object value;

#define NIL ((value){.type = MSGPACK_OBJECT_NIL})
#define NO_ITEMS ((value){.type = MSGPACK_OBJECT_ARRAY})
#define NO_PAIRS ((value){.type = MSGPACK_OBJECT_MAP})

static inline value truth(bool is_true) {
    return (value){MSGPACK_OBJECT_BOOLEAN, .via.boolean = is_true};
}

static inline value natural(uint64_t number) {
    return (value){MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = number};
}

static inline value integer(int64_t number) {
    return number < 0 ? (value){MSGPACK_OBJECT_NEGATIVE_INTEGER, .via.i64 = number}
                      : natural((uint64_t)number);
}

static inline value real(double number) {
    return (value){MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
}

/* The text is not copied. NULL gives nil. */
static inline value text(const char *string) {
    return string ? (value){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(string), string}}
                  : NIL;
}

typedef struct pair {
    const char *key;
    value value;
} pair;

#define LIST(...) list_of((value[]){__VA_ARGS__}, sizeof((value[]){__VA_ARGS__}) / sizeof(value))
#define MAP(...) map_of((pair[]){__VA_ARGS__}, sizeof((pair[]){__VA_ARGS__}) / sizeof(pair))

value list_of(const value *items, size_t count);
value map_of(const pair *pairs, size_t count);

/* Only for a list or map that the caller began, empty or with LIST or MAP. */
void push(value *list, value last);
void put_pair(value *map, value key, value under);

static inline void put(value *map, const char *key, value under) {
    put_pair(map, text(key), under);
}

/* From the C SDK's relaxed JSON. */
value parsed(const char *json);

static inline bool is_nil(value of) {
    return of.type == MSGPACK_OBJECT_NIL;
}

static inline bool is_list(value of) {
    return of.type == MSGPACK_OBJECT_ARRAY;
}

static inline bool is_map(value of) {
    return of.type == MSGPACK_OBJECT_MAP;
}

static inline bool is_text(value of) {
    return of.type == MSGPACK_OBJECT_STR;
}

static inline bool is_true(value of) {
    return of.type == MSGPACK_OBJECT_BOOLEAN && of.via.boolean;
}

static inline bool is_integer(value of) {
    return of.type == MSGPACK_OBJECT_POSITIVE_INTEGER || of.type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
}

static inline bool is_real(value of) {
    return of.type == MSGPACK_OBJECT_FLOAT32 || of.type == MSGPACK_OBJECT_FLOAT64;
}

static inline bool says(value of, const char *string) {
    return is_text(of) && (of.via.str.size == 0 || of.via.str.ptr[0] == string[0]) &&
           wd_bytes_equal((wd_bytes){of.via.str.ptr, of.via.str.size}, wd_bytes_of(string));
}

/* These give zero or nil for what is of another kind, or is not there. */
static inline size_t size_of(value of) {
    return is_list(of) ? of.via.array.size : is_map(of) ? of.via.map.size : 0;
}

static inline value item(value list, size_t position) {
    return is_list(list) && position < list.via.array.size ? list.via.array.ptr[position] : NIL;
}

static inline uint64_t natural_of(value of) {
    return of.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? of.via.u64 : 0;
}

static inline double real_of(value of) {
    return is_real(of)                                  ? of.via.f64
           : of.type == MSGPACK_OBJECT_NEGATIVE_INTEGER ? (double)of.via.i64
                                                        : (double)natural_of(of);
}

const value *find(value map, const char *key);

static inline value get(value map, const char *key) {
    const value *found = find(map, key);
    return found ? *found : NIL;
}

/* Patterns, for what the contract leaves open: any value but nil, a list in any order, and a map
 * that may have further keys. */
value something(void);
value in_any_order(value list);
value at_least(value map);

/* An integer is never the same as a float. Floats may differ by `tolerance`. */
bool same_within(value pattern, value actual, double tolerance);

static inline bool same(value pattern, value actual) {
    return same_within(pattern, actual, 0);
}

/* Takes the whole message at `*at`, if there is one. */
bool unpack_next(wd_bytes stream, size_t *at, value *message);

const char *shown(value of);

/* A deep copy, whose strings end in a zero byte. */
const value *keep(value of);
void *keep_room(size_t size_bytes);

void values_sweep(void);
void values_free(void);

#endif
