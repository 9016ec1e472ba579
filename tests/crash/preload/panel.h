/* The switches that a test shares with a preloaded library, in the file that FAULT_PANEL names.
 * rig/panel.py has the same layout. */
#ifndef CRASH_PANEL_H
#define CRASH_PANEL_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum fault_kind {
    FAULT_WRITE = 1,
    FAULT_SYNC,
    FAULT_READ,
    FAULT_OPEN,
    FAULT_NAME, /* making a folder, renaming or deleting */
    FAULT_ALLOCATION,
} fault_kind;

typedef struct fault_panel {
    _Atomic int64_t kind;    /* of the calls that are counted */
    _Atomic int64_t fail_at; /* which of them fails, from 1 */
    _Atomic int64_t counted; /* so far */
    _Atomic int64_t is_full; /* no file can grow, or be made */
    _Atomic int64_t sync_us; /* how long a sync takes */
} fault_panel;

#pragma GCC visibility push(hidden)

/* NULL until the library has been set up. */
extern fault_panel *panel;

/* Counts the call, and says whether it is the one to fail. */
bool panel_fails(fault_kind kind);

#pragma GCC visibility pop

/* The function that this library stands in front of. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *_Atomic next;                                                     \
        if (!next) {                                                                               \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                    \
        }                                                                                          \
        (__typeof__(name) *)next;                                                                  \
    })

#endif
