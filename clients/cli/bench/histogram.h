/* Durations, in a fixed amount of memory and to within 1%. All zero is an empty one. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

enum { WD_HISTOGRAM_STEPS = 128, WD_HISTOGRAM_DOUBLINGS = 32 };

typedef struct wd_histogram {
    uint64_t count;
    double longest_seconds;
    uint64_t counts[WD_HISTOGRAM_STEPS * WD_HISTOGRAM_DOUBLINGS];
} wd_histogram;

void wd_histogram_add(wd_histogram *histogram, double seconds);

/* What that share of them, from 0 to 1, did not exceed. */
double wd_histogram_seconds(const wd_histogram *histogram, double share);

#endif
