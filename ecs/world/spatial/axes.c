#include "spatial/axes.h"

#include "world.h"

bool wd_axes_find(wd_world *world, wd_component component, wd_axes *axes, wd_error *error) {
    const wd_registration *registration = wd_schema_by_id(&world->schema, component, error);
    *axes = (wd_axes){.component = component};
    for (const char *name = "xyz"; registration && *name; name++) {
        const wd_field *field = wd_type_find_field(registration->type, (wd_bytes){name, 1});
        if (!field || !wd_kind_is_number(field->type->kind)) {
            break;
        }
        axes->offsets[axes->count] = field->offset;
        axes->kinds[axes->count++] = field->type->kind;
    }
    return registration &&
           (axes->count >= 2 ||
            wd_fail(error, WD_BAD_REQUEST, "near needs %s to have the number fields x and y",
                    registration->name));
}

bool wd_near_centre(const wd_world *world, const wd_near *near, double centre[3]) {
    if (!near->of) {
        memcpy(centre, near->at, sizeof near->at);
        return true;
    }
    const void *position = wd_entity_get(world, near->of, near->axes.component);
    if (position) {
        wd_axes_read(&near->axes, position, centre);
    }
    return position != NULL;
}

double wd_near_distance_squared(const wd_axes *axes, const void *value, const double centre[3]) {
    return wd_distance_squared(axes, value, centre);
}
