/* What iterating shares with testing one entity. */
#ifndef WORLD_ITER_H
#define WORLD_ITER_H

#include "state.h"
#include "world/filter.h"

/* For a loop that is compiled twice: for any axes, and for the commonest. */
#define WD_ALWAYS_INLINE static inline __attribute__((always_inline))

static inline bool wd_axes_are_flat(const wd_axes *axes) {
    return axes->count == 2 && axes->kinds[0] == WD_F32 && axes->kinds[1] == WD_F32;
}

/* The same axes, with what makes them flat plain to the compiler. */
static inline wd_axes wd_axes_flat(const wd_axes *axes) {
    return (wd_axes){axes->component, 2, {axes->offsets[0], axes->offsets[1]}, {WD_F32, WD_F32}};
}

static inline double wd_axis_read(const wd_axes *axes, uint32_t axis, const uint8_t *value) {
    const void *field = value + axes->offsets[axis];
    switch (axes->kinds[axis]) {
    case WD_F32: return *(const float *)field;
    case WD_F64: return *(const double *)field;
    case WD_I32: return *(const int32_t *)field;
    default: return (double)wd_value_number(axes->kinds[axis], field);
    }
}

static inline double wd_distance_squared(const wd_axes *axes, const void *value,
                                         const double centre[3]) {
    double x = wd_axis_read(axes, 0, value) - centre[0],
           y = wd_axis_read(axes, 1, value) - centre[1];
    double z = axes->count > 2 ? wd_axis_read(axes, 2, value) - centre[2] : 0;
    return x * x + y * y + z * z;
}

bool wd_place_has_terms(const wd_filter *filter, wd_place place);
bool wd_field_passes(const wd_condition *condition, const void *field);

/* Clears the rows of a block that fail `where` or `near`. `centre` is read only for the latter. */
void wd_block_passes(const wd_filter *filter, wd_place first, uint32_t rows, const double centre[3],
                     uint64_t *mask);

/* Keeps the packed places that match. */
void wd_filter_places(const wd_world *world, const wd_filter *filter, const double centre[3],
                      wd_ids *places);

/* Of the current batch's first row. */
wd_place wd_iter_place(const wd_iter *iter);

/* Ends those deeper than `depth`, and leaves the queue alone. */
void wd_iters_abandon(wd_world *world, size_t depth);

#endif
