/* SplitMix64, whose whole state is one word to save and undo. Seeded games rely on its numbers. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

#define WD_RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15)

/* The number that comes `steps` after `state`. */
static inline uint64_t wd_random_at(uint64_t state, uint64_t steps) {
    uint64_t bits = state + steps * WD_RANDOM_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* In [0, 1). */
static inline double wd_random_fraction(uint64_t bits) {
    return (double)(bits >> 11) * 0x1p-53;
}

static inline double wd_random_next(uint64_t *state) {
    return wd_random_fraction(wd_random_at(*state += WD_RANDOM_STEP, 0));
}

#endif
