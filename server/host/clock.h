/* The clocks that the host reads for its engines. */
#ifndef HOST_CLOCK_H
#define HOST_CLOCK_H

#include <time.h>

#include "engine/engine.h"

#define WD_SECOND_NS UINT64_C(1000000000)

static inline uint64_t wd_clock_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * WD_SECOND_NS + (uint64_t)now.tv_nsec;
}

static inline double wd_clock_unix_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline wd_now wd_clock_now(void) {
    return (wd_now){wd_clock_monotonic_ns(), wd_clock_unix_seconds()};
}

#endif
