/* Refuses one allocation, as the panel says: ours, SQLite's, or the pages that Lua's heap maps.
 * Only the first from each place is counted, a place being the innermost calls that led to it. */
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "panel.h"

enum { PLACE_DEPTH = 7, MOST_PLACES = 1 << 18 };

static _Atomic uint64_t places[MOST_PLACES];

/* The first backtrace loads a library, which allocates. */
static _Thread_local bool is_tracing __attribute__((tls_model("initial-exec")));

/* LeakSanitizer's, if it is there. It knows the loader's memory by who called malloc, and under
 * this library that is never the loader. */
void ignore_leak(const void *memory) __asm__("__lsan_ignore_object") __attribute__((weak));

static bool is_new_place(void) {
    void *calls[PLACE_DEPTH];
    is_tracing = true;
    int depth = backtrace(calls, PLACE_DEPTH);
    is_tracing = false;
    uint64_t place = 0;
    for (int i = 0; i < depth; i++) {
        place = (place ^ (uintptr_t)calls[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    for (uint64_t slot = place >> 32;; slot++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&places[slot % MOST_PLACES], &held, place) ||
            held == place) {
            return held == 0;
        }
    }
}

/* GCC's unwinder, with which LuaJIT registers its code, does not check what malloc gives it. It
 * also allocates under the lock that a backtrace takes. */
static bool is_unwinder(void *caller) {
    struct dl_find_object found;
    return _dl_find_object(caller, &found) == 0 && strstr(found.dlfo_link_map->l_name, "libgcc_s");
}

static bool refuses(void *caller) {
    if (!panel || panel->kind != FAULT_ALLOCATION || is_tracing || is_unwinder(caller) ||
        !is_new_place() || !panel_fails(FAULT_ALLOCATION)) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    void *memory = refuses(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
    if (memory && is_tracing && ignore_leak) {
        ignore_leak(memory);
    }
    return memory;
}

void *calloc(size_t count, size_t size) {
    return refuses(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *memory, size_t size) {
    return size && refuses(__builtin_return_address(0)) ? NULL : REAL(realloc)(memory, size);
}

void *mmap64(void *at, size_t size, int access, int flags, int descriptor, off64_t offset) {
    return refuses(__builtin_return_address(0))
               ? MAP_FAILED
               : REAL(mmap64)(at, size, access, flags, descriptor, offset);
}

void *mmap(void *at, size_t size, int access, int flags, int descriptor, off_t offset)
    __attribute__((alias("mmap64")));
