/* Allocation that never returns NULL, growable arrays, and invariants.
 *
 * Limits refuse work long before memory runs out. If it does all the same, the process aborts:
 * that loses nothing acknowledged, while limping on might. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define WD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WD_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Kept out of line, so that the short path that falls back on it saves no registers. */
#define WD_SLOW_PATH __attribute__((noinline))

/* For a function that is compiled again for each constant that it is given. */
#define WD_ALWAYS_INLINE static inline __attribute__((always_inline))

/* For a hot path only: what is false here is undefined, and only UBSan says so. */
#define WD_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

/* A broken invariant aborts in every build. */
#define WD_CHECK(condition)                                                                        \
    (WD_UNLIKELY(!(condition)) ? wd_abort(__FILE__, __LINE__, #condition) : (void)0)

_Noreturn void wd_abort(const char *file, int line, const char *what);

/* Release these with free(). */
void *wd_alloc(size_t size_bytes) __attribute__((returns_nonnull));
void *wd_alloc_zeroed(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
void *wd_realloc(void *memory, size_t size_bytes) __attribute__((returns_nonnull));
char *wd_strdup(const char *text) __attribute__((returns_nonnull));

#define WD_NEW(type) ((type *)wd_alloc_zeroed(1, sizeof(type)))

static inline size_t wd_align_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

/* All zero is an empty vector. The macros evaluate `vector` more than once. */
#define WD_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *wd_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
    __attribute__((returns_nonnull));

#define wd_vector_reserve(vector, extra)                                                           \
    ((vector)->count + (extra) > (vector)->capacity                                                \
         ? (void)((vector)->items =                                                                \
                      wd_vector_grow((vector)->items, &(vector)->capacity,                         \
                                     (vector)->count + (extra), sizeof *(vector)->items))          \
         : (void)0)

#define wd_vector_push(vector, ...)                                                                \
    (wd_vector_reserve(vector, 1), (vector)->items[(vector)->count] = (__VA_ARGS__),               \
     (void)(vector)->count++)

#define wd_vector_free(vector)                                                                     \
    (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* qsort, for which an empty array may be NULL. */
void wd_sort(void *items, size_t count, size_t item_bytes,
             int (*compare)(const void *, const void *));

#endif
