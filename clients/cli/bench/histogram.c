#include "bench/histogram.h"

#include <math.h>

#include "base/memory.h"

/* Each doubling, from a microsecond up, is cut into equal steps. */
void wd_histogram_add(wd_histogram *histogram, double seconds) {
    int exponent;
    double fraction = frexp(fmax(seconds * 1e6, 1), &exponent);
    size_t bucket = (size_t)((exponent - 2 + 2 * fraction) * WD_HISTOGRAM_STEPS);
    histogram->counts[WD_MIN(bucket, WD_COUNT(histogram->counts) - 1)]++;
    histogram->count++;
    histogram->longest_seconds = fmax(histogram->longest_seconds, seconds);
}

double wd_histogram_seconds(const wd_histogram *histogram, double share) {
    uint64_t rank = (uint64_t)ceil(share * (double)histogram->count), seen = 0;
    int end = 0;
    while (seen < rank) {
        seen += histogram->counts[end++];
    }
    double top_us = ldexp(1 + (double)(end % WD_HISTOGRAM_STEPS) / WD_HISTOGRAM_STEPS,
                          end / WD_HISTOGRAM_STEPS);
    return fmin(top_us / 1e6, histogram->longest_seconds);
}
