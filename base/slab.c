#include "base/slab.h"

#include <stdalign.h>
#include <sys/mman.h>

#include "base/buffer.h"

enum { HUGE_PAGE_BYTES = 2 << 20, PAGE_BYTES = 4096, LINE_BYTES = 64, LEADS = 13 };

/* It lies just before the slab. */
typedef struct header {
    alignas(max_align_t) size_t size_bytes;
    size_t lead_bytes; /* from the start of its mapping; zero if it came from malloc */
} header;

static header *header_of(void *slab) {
    return (header *)slab - 1;
}

static bool needs_mapping(size_t size_bytes) {
    return size_bytes >= HUGE_PAGE_BYTES;
}

static size_t mapped_bytes(size_t size_bytes) {
    return wd_align_up(size_bytes + (size_t)LEADS * PAGE_BYTES, HUGE_PAGE_BYTES);
}

static uint8_t *map_aligned(size_t size_bytes) {
    uint8_t *wide = mmap(NULL, size_bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) {
        wd_abort(__FILE__, __LINE__, "out of memory");
    }
    size_t skipped = -(uintptr_t)wide % HUGE_PAGE_BYTES;
    if (skipped) {
        munmap(wide, skipped);
    }
    munmap(wide + skipped + size_bytes, HUGE_PAGE_BYTES - skipped);
#ifdef MADV_HUGEPAGE
    madvise(wide + skipped, size_bytes, MADV_HUGEPAGE);
#endif
    return wide + skipped;
}

static void *begin_slab(void *slab, header head) {
    *header_of(slab) = head;
    return slab;
}

static void *map(size_t size_bytes) {
    uint8_t *mapping = map_aligned(mapped_bytes(size_bytes));
    /* Slabs start on different pages, or a row's columns would compete for one set of the cache.
     * But at one place in their page: otherwise a load from one column is mistaken for a store that
     * was just made to another, and waits for it, which cost the move a third more. */
    size_t lead_bytes = (uintptr_t)mapping / HUGE_PAGE_BYTES % LEADS * PAGE_BYTES + LINE_BYTES;
    return begin_slab(mapping + lead_bytes, (header){size_bytes, lead_bytes});
}

/* Moves its pages without copying them; NULL where the system cannot. */
static void *remap(void *slab, size_t size_bytes) {
#ifdef MREMAP_FIXED
    header old = *header_of(slab);
    size_t from_bytes = mapped_bytes(old.size_bytes), to_bytes = mapped_bytes(size_bytes);
    uint8_t *from = (uint8_t *)slab - old.lead_bytes;
    uint8_t *to = to_bytes <= from_bytes
                      ? mremap(from, from_bytes, to_bytes, 0)
                      : mremap(from, from_bytes, to_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                               map_aligned(to_bytes));
    if (to == MAP_FAILED) {
        wd_abort(__FILE__, __LINE__, "out of memory");
    }
    return begin_slab(to + old.lead_bytes, (header){size_bytes, old.lead_bytes});
#else
    (void)slab, (void)size_bytes;
    return NULL;
#endif
}

static void *reallocate(void *slab, size_t size_bytes) {
    header *head = wd_realloc(slab ? header_of(slab) : NULL, sizeof *head + size_bytes);
    return begin_slab(head + 1, (header){size_bytes, 0});
}

void *wd_slab_resize(void *slab, size_t size_bytes) {
    header old = slab ? *header_of(slab) : (header){0};
    if (!old.lead_bytes && !needs_mapping(size_bytes)) {
        return reallocate(slab, size_bytes);
    }
    void *resized = old.lead_bytes && needs_mapping(size_bytes) ? remap(slab, size_bytes) : NULL;
    if (!resized) {
        resized = needs_mapping(size_bytes) ? map(size_bytes) : reallocate(NULL, size_bytes);
        if (slab) {
            memcpy(resized, slab, WD_MIN(old.size_bytes, size_bytes));
        }
        wd_slab_free(slab);
    }
    return resized;
}

void *wd_slab_zeroed(size_t size_bytes) {
    return needs_mapping(size_bytes) ? map(size_bytes)
                                     : memset(reallocate(NULL, size_bytes), 0, size_bytes);
}

void wd_slab_free(void *slab) {
    if (slab && header_of(slab)->lead_bytes) {
        munmap((uint8_t *)slab - header_of(slab)->lead_bytes,
               mapped_bytes(header_of(slab)->size_bytes));
    } else if (slab) {
        free(header_of(slab));
    }
}
