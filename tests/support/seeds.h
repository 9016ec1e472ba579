/*
 * Which seeds a test runs: TEST_SEEDS of them, counting from TEST_SEED. TEST_SEED alone replays
 * that one. tests/e2e/support/seeds.py is the same for Python.
 */
#ifndef SUPPORT_SEEDS_H
#define SUPPORT_SEEDS_H

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t seeds_setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static inline uint64_t seeds_first(void) {
    return seeds_setting("TEST_SEED", 1);
}

/* One past the last. `usual` is how many to run when neither is set, as in CI. */
static inline uint64_t seeds_end(uint64_t usual) {
    return seeds_first() + seeds_setting("TEST_SEEDS", getenv("TEST_SEED") ? 1 : usual);
}

#endif
