/* Reading a position from a component's value. */
#ifndef WORLD_SPATIAL_AXES_H
#define WORLD_SPATIAL_AXES_H

#include "schema/value.h"
#include "world/filter.h"

static inline bool wd_axes_are_flat(const wd_axes *axes) {
    return axes->count == 2 && axes->kinds[0] == WD_F32 && axes->kinds[1] == WD_F32;
}

/* The same axes, with what makes them flat plain to the compiler. */
static inline wd_axes wd_axes_flat(const wd_axes *axes) {
    return (wd_axes){axes->component, 2, {axes->offsets[0], axes->offsets[1]}, {WD_F32, WD_F32}};
}

WD_ALWAYS_INLINE double wd_axis_read(const wd_axes *axes, uint32_t axis, const uint8_t *value) {
    const void *field = value + axes->offsets[axis];
    switch (axes->kinds[axis]) {
    case WD_F32: return *(const float *)field;
    case WD_F64: return *(const double *)field;
    case WD_I32: return *(const int32_t *)field;
    default: return (double)wd_value_number(axes->kinds[axis], field);
    }
}

WD_ALWAYS_INLINE void wd_axes_read(const wd_axes *axes, const void *value, double point[3]) {
    point[0] = wd_axis_read(axes, 0, value);
    point[1] = wd_axis_read(axes, 1, value);
    point[2] = axes->count > 2 ? wd_axis_read(axes, 2, value) : 0;
}

static inline double wd_distance_squared(const wd_axes *axes, const void *value,
                                         const double centre[3]) {
    double x = wd_axis_read(axes, 0, value) - centre[0],
           y = wd_axis_read(axes, 1, value) - centre[1];
    double z = axes->count > 2 ? wd_axis_read(axes, 2, value) - centre[2] : 0;
    return x * x + y * y + z * z;
}

#endif
