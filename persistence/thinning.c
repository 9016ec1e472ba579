#include "thinning.h"

#include <inttypes.h>

#include "base/error_fields.h"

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

void wd_points_list_survivors(const wd_points *points, const wd_folder_limits *limits,
                              wd_buffer *list) {
    wd_points automatic = {0};
    for (size_t i = 0; i < points->count; i++) {
        if (points->items[i].label) {
            wd_buffer_printf(list, ",%" PRIu64, points->items[i].sequence);
        } else {
            wd_vector_push(&automatic, points->items[i]);
        }
    }
    wd_points_thin(&automatic, limits);
    for (size_t i = 0; i < automatic.count; i++) {
        wd_buffer_printf(list, ",%" PRIu64, automatic.items[i].sequence);
    }
    wd_vector_free(&automatic);
}

const wd_point *wd_points_choose(const wd_points *points, const char *label, uint64_t tick,
                                 wd_error *error) {
    for (size_t i = points->count; i-- > 0;) {
        const wd_point *point = &points->items[i];
        if (label ? point->label && strcmp(point->label, label) == 0 : point->tick <= tick) {
            return point;
        }
    }
    if (label) {
        wd_fail_named(error, WD_NOT_FOUND, "label", wd_bytes_of(label),
                      "no kept point has the label '%s': see history", label);
    } else {
        wd_fail_named(error, WD_NOT_FOUND, "point", (wd_bytes){0},
                      "no point is kept at or before tick %" PRIu64 ": see history", tick);
    }
    return NULL;
}

void wd_points_free(wd_points *points) {
    for (size_t i = 0; i < points->count; i++) {
        free(points->items[i].label);
    }
    wd_vector_free(points);
}
