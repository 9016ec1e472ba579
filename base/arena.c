#include "base/arena.h"

#include <stdalign.h>

enum { PAGE_BYTES = 16 * 1024 };

struct wd_arena_page {
    struct wd_arena_page *previous;
    size_t size_bytes;
    alignas(max_align_t) uint8_t data[];
};

static void add_page(wd_arena *arena, size_t needed_bytes) {
    struct wd_arena_page *page = arena->spare;
    if (page && needed_bytes <= PAGE_BYTES) {
        arena->spare = NULL;
    } else {
        size_t size_bytes = WD_MAX(needed_bytes, PAGE_BYTES);
        page = wd_alloc(sizeof *page + size_bytes);
        page->size_bytes = size_bytes;
    }
    page->previous = arena->page;
    arena->page = page;
    arena->used_bytes = 0;
    arena->total_bytes += page->size_bytes;
}

void *wd_arena_alloc(wd_arena *arena, size_t size_bytes) {
    size_bytes = wd_align_up(size_bytes, alignof(max_align_t));
    if (!arena->page || size_bytes > arena->page->size_bytes - arena->used_bytes) {
        add_page(arena, size_bytes);
    }
    void *memory = arena->page->data + arena->used_bytes;
    arena->used_bytes += size_bytes;
    return memset(memory, 0, size_bytes);
}

void *wd_arena_copy(wd_arena *arena, const void *data, size_t size_bytes) {
    void *copy = wd_arena_alloc(arena, size_bytes + 1);
    return size_bytes ? memcpy(copy, data, size_bytes) : copy;
}

char *wd_arena_strdup(wd_arena *arena, const char *text) {
    return wd_arena_copy(arena, text, strlen(text));
}

void wd_arena_rewind(wd_arena *arena, wd_arena_mark mark) {
    while (arena->page != mark.page) {
        struct wd_arena_page *page = arena->page;
        arena->page = page->previous;
        arena->total_bytes -= page->size_bytes;
        /* One page is kept, so that a loop of mark and rewind does not reach malloc. */
        if (!arena->spare && page->size_bytes == PAGE_BYTES) {
            arena->spare = page;
        } else {
            free(page);
        }
    }
    arena->used_bytes = mark.used_bytes;
}

void wd_arena_free(wd_arena *arena) {
    wd_arena_rewind(arena, (wd_arena_mark){0});
    free(arena->spare);
    arena->spare = NULL;
}
