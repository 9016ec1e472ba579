/* Memory that is handed out by moving a pointer, and taken back all at once or to a mark. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/buffer.h"

/* All zero is an empty arena. */
typedef struct wd_arena {
    struct wd_arena_page *page, *spare;
    size_t used_bytes;  /* of the newest page */
    size_t total_bytes; /* of all pages in use */
} wd_arena;

typedef struct wd_arena_mark {
    struct wd_arena_page *page;
    size_t used_bytes;
} wd_arena_mark;

/* Zeroed, and aligned for any type. */
void *wd_arena_alloc(wd_arena *arena, size_t size_bytes) __attribute__((returns_nonnull));

#define WD_ARENA_NEW(arena, type, count) ((type *)wd_arena_alloc(arena, sizeof(type) * (count)))

/* A copy with a zero byte after it. */
void *wd_arena_copy(wd_arena *arena, const void *data, size_t size_bytes);
char *wd_arena_strdup(wd_arena *arena, const char *text);

static inline wd_bytes wd_arena_copy_bytes(wd_arena *arena, wd_bytes bytes) {
    return (wd_bytes){wd_arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

static inline wd_arena_mark wd_arena_now(const wd_arena *arena) {
    return (wd_arena_mark){arena->page, arena->used_bytes};
}

void wd_arena_rewind(wd_arena *arena, wd_arena_mark mark);
void wd_arena_free(wd_arena *arena);

#endif
