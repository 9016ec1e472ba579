/* Queries, and iterating over what they match, a batch of columns at a time. */
#ifndef WORLDD_QUERY_H
#define WORLDD_QUERY_H

#include "world.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Immutable. It lasts until wd_query_destroy, or else as long as its world. */
typedef struct wd_query wd_query;

/* A component or tag by one of: its name, its id, or its type (the first registration). */
typedef struct wd_term {
    const char *name;
    wd_component id;
    const char *type;
} wd_term;

/* In C: wd_query_all(query, WD_TERMS({.name = "Position"}, {.id = health}), &error). */
#define WD_TERMS(...) WD_ARRAY_(wd_term, __VA_ARGS__)

/* Matches every entity. */
wd_query *wd_query_create(wd_world *world);
void wd_query_destroy(wd_query *query);

/* Each returns a new query and leaves `base` as it was. Chained `any` calls share one set. A NULL
 * `base` gives NULL and leaves `error` alone, so a chain needs one check, at its end. */
wd_query *wd_query_all(const wd_query *base, const wd_term *terms, size_t count, wd_error *error);
wd_query *wd_query_any(const wd_query *base, const wd_term *terms, size_t count, wd_error *error);
wd_query *wd_query_none(const wd_query *base, const wd_term *terms, size_t count, wd_error *error);

size_t wd_query_count(const wd_query *query);
bool wd_query_matches(const wd_query *query, wd_entity entity);

enum { WD_BATCH_ROWS = 512, WD_BATCH_WORDS = WD_BATCH_ROWS / 64 };

/* Neighbouring rows of one table, at least one of which matches. */
typedef struct wd_batch {
    uint32_t count;
    bool dense;                    /* every row matches */
    const wd_entity *entities;     /* `count` of them */
    uint64_t mask[WD_BATCH_WORDS]; /* a bit for each row that matches */
} wd_batch;

/* The first matching row at or after `row`, or `count` if there is none. */
static inline uint32_t wd_batch_seek(const wd_batch *batch, uint32_t row) {
    for (; row < batch->count; row = (row | 63) + 1) {
        uint64_t rest = batch->mask[row / 64] >> (row % 64);
        if (rest) {
            return row + (uint32_t)__builtin_ctzll(rest);
        }
    }
    return batch->count;
}

#define WD_EACH_ROW(row, batch)                                                                    \
    for (uint32_t row = wd_batch_seek(batch, 0); (row) < (batch)->count;                           \
         (row) = wd_batch_seek(batch, (row) + 1))

/* Iterations nest: end the inner one first. */
typedef struct wd_iter wd_iter;

wd_iter *wd_iter_begin(const wd_query *query);

/* NULL after the last. A batch and its columns last until the next call. */
const wd_batch *wd_iter_next(wd_iter *iter);

/* A column of the current batch, or NULL if it has none. Equal writes count as no change. */
const void *wd_iter_read(wd_iter *iter, wd_component component);
void *wd_iter_write(wd_iter *iter, wd_component component);

/* Sets a bit for each matching row of the batch whose value changed; false if there is none. */
bool wd_iter_changed(wd_iter *iter, wd_component component, wd_mark since,
                     uint64_t mask[WD_BATCH_WORDS]);

/* The outermost one applies the queued changes: all of them or, if one fails, none. */
bool wd_iter_end(wd_iter *iter, wd_error *error);

#ifdef __cplusplus
}
#endif
#endif
