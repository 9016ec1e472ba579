#include "base/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

_Noreturn void wd_abort(const char *file, int line, const char *what) {
    const char *slash = strrchr(file, '/');
    /* The check may be of a library's call that could not allocate. */
    const char *cause = errno == ENOMEM && !strstr(what, "memory") ? "out of memory: " : "";
    (void)fprintf(stderr, "worldd: %s:%d: %s%s\n", slash ? slash + 1 : file, line, cause, what);
    abort();
}

static void *or_abort(void *memory) {
    if (!memory) {
        wd_abort(__FILE__, __LINE__, "out of memory");
    }
    return memory;
}

void *wd_alloc(size_t size_bytes) {
    return or_abort(malloc(size_bytes ? size_bytes : 1));
}

void *wd_alloc_zeroed(size_t count, size_t size_bytes) {
    return or_abort(calloc(count ? count : 1, size_bytes ? size_bytes : 1));
}

void *wd_realloc(void *memory, size_t size_bytes) {
    return or_abort(realloc(memory, size_bytes ? size_bytes : 1));
}

char *wd_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(wd_alloc(size), text, size);
}

void *wd_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes) {
    *capacity = WD_MAX(WD_MAX(*capacity * 2, needed), 8);
    WD_CHECK(*capacity <= SIZE_MAX / item_bytes);
    return wd_realloc(items, *capacity * item_bytes);
}

void wd_sort(void *items, size_t count, size_t item_bytes,
             int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort(items, count, item_bytes, compare);
    }
}
