#include "thinning.h"

enum {
    /* Added to every age, so that the points of one burst count as close together. */
    BURST_SECONDS = 60,

    /* With room for so few, recent points are worth more than a wide span. */
    FEW_POINTS = 3,
};

static double age(const wd_points *points, size_t index) {
    uint64_t now = points->items[points->count - 1].unix_seconds;
    return (double)(now - WD_MIN(now, points->items[index].unix_seconds)) + BURST_SECONDS;
}

/* The one whose neighbours are closest for their age, which makes the gaps grow geometrically. */
static size_t least_missed(const wd_points *points) {
    if (points->count - 1 <= FEW_POINTS) {
        return 0;
    }
    size_t best = 1;
    for (size_t i = 2; i + 1 < points->count; i++) {
        if (age(points, i - 1) / age(points, i + 1) <
            age(points, best - 1) / age(points, best + 1)) {
            best = i;
        }
    }
    return best;
}

static bool is_within(const wd_points *points, const wd_folder_limits *limits) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < points->count; i++) {
        bytes += points->items[i].bytes;
    }
    return points->count <= limits->automatic_points && bytes <= limits->history_bytes;
}

void wd_points_thin(wd_points *points, const wd_folder_limits *limits) {
    while (points->count > 1 && !is_within(points, limits)) {
        size_t index = least_missed(points);
        points->count--;
        memmove(&points->items[index], &points->items[index + 1],
                (points->count - index) * sizeof(wd_point));
    }
}
