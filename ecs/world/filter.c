#include "iter.h"

static bool holds_order(wd_op op, int order) {
    switch (op) {
    case WD_EQUAL: return order == 0;
    case WD_NOT_EQUAL: return order != 0;
    case WD_LESS: return order < 0;
    case WD_AT_MOST: return order <= 0;
    case WD_MORE: return order > 0;
    default: return order >= 0;
    }
}

bool wd_field_passes(const wd_condition *condition, const void *field) {
    const wd_type *type = condition->path.type;
    if (type->kind <= WD_ENTITY) {
        long double have = wd_value_number(type->kind, field), want = condition->number;
        if (have < want || have > want || have == want) {
            return holds_order(condition->op, (have > want) - (have < want));
        }
        return condition->op == WD_NOT_EQUAL; /* NaN */
    }
    if (type->kind == WD_STRING || type->kind == WD_BYTES) {
        return holds_order(condition->op,
                           wd_bytes_compare(wd_blob_bytes(wd_value_blob(field)),
                                            wd_blob_bytes(wd_value_blob(condition->value))));
    }
    return holds_order(condition->op, !wd_value_equal(type, field, condition->value));
}

static bool passes_where(const wd_filter *filter, wd_place place) {
    for (size_t i = 0; i < filter->where_count; i++) {
        const wd_condition *condition = &filter->where[i];
        const wd_column *column = wd_table_column(place.table, condition->path.component);
        if (!column ||
            !wd_field_passes(condition, (const uint8_t *)wd_column_at(column, place.row) +
                                            condition->path.offset)) {
            return false;
        }
    }
    return true;
}

static bool is_near(const wd_world *world, const wd_near *near, wd_place place) {
    const wd_column *column = wd_table_column(place.table, near->axes.component);
    double centre[3];
    return column && wd_near_centre(world, near, centre) &&
           wd_distance_squared(&near->axes, wd_column_at(column, place.row), centre) <=
               near->radius * near->radius;
}

static inline size_t count_held(const wd_terms *terms, wd_place place) {
    size_t held = 0;
    for (size_t i = 0; i < terms->count; i++) {
        held += wd_table_has(place.table, place.row, terms->ids[i]);
    }
    return held;
}

static inline bool has_terms(const wd_filter *filter, wd_place place) {
    return count_held(&filter->all, place) == filter->all.count &&
           (filter->any.count == 0 || count_held(&filter->any, place)) &&
           !count_held(&filter->none, place);
}

bool wd_place_has_terms(const wd_filter *filter, wd_place place) {
    return has_terms(filter, place);
}

/* Lists the positions of the places that have one, and keeps only those places. */
static size_t find_positions(const wd_world *world, wd_component component, const uint64_t *from,
                             size_t count, uint64_t *places, const void **positions) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        wd_place place = wd_place_unpack(world, from[i]);
        const wd_column *column = wd_table_column(place.table, component);
        if (column) {
            places[found] = from[i];
            positions[found] = wd_column_at(column, place.row);
            __builtin_prefetch(positions[found++]);
        }
    }
    return found;
}

/* With no branch on the outcome: about half of what a grid offers lies outside the circle. */
WD_ALWAYS_INLINE void keep_near(const wd_world *world, wd_axes axes, double radius,
                                const double centre[3], wd_ids *places) {
    enum { AT_A_TIME = 256 };
    uint64_t some[AT_A_TIME], *kept = places->items;
    const void *positions[AT_A_TIME];
    for (size_t first = 0; first < places->count; first += AT_A_TIME) {
        size_t count = find_positions(world, axes.component, places->items + first,
                                      WD_MIN(places->count - first, AT_A_TIME), some, positions);
        for (size_t i = 0; i < count; i++) {
            *kept = some[i];
            kept += wd_distance_squared(&axes, positions[i], centre) <= radius * radius;
        }
    }
    places->count = (size_t)(kept - places->items);
}

void wd_filter_places(const wd_world *world, const wd_filter *filter, const double centre[3],
                      wd_ids *places) {
    const wd_near *near = filter->near;
    if (near && wd_axes_are_flat(&near->axes)) {
        keep_near(world, wd_axes_flat(&near->axes), near->radius, centre, places);
    } else if (near) {
        keep_near(world, near->axes, near->radius, centre, places);
    }
    if (filter->where_count + filter->all.count + filter->any.count + filter->none.count == 0) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < places->count; i++) {
        wd_place place = wd_place_unpack(world, places->items[i]);
        if (has_terms(filter, place) && passes_where(filter, place)) {
            places->items[kept++] = places->items[i];
        }
    }
    places->count = kept;
}

bool wd_filter_matches(const wd_world *world, const wd_filter *filter, wd_entity entity) {
    wd_place place = wd_place_of(world, entity);
    return place.table && has_terms(filter, place) &&
           (!filter->near || is_near(world, filter->near, place)) && passes_where(filter, place);
}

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

static void read_axes(const wd_axes *axes, const void *value, double point[3]) {
    point[0] = wd_axis_read(axes, 0, value);
    point[1] = wd_axis_read(axes, 1, value);
    point[2] = axes->count > 2 ? wd_axis_read(axes, 2, value) : 0;
}

bool wd_near_centre(const wd_world *world, const wd_near *near, double centre[3]) {
    if (!near->of) {
        memcpy(centre, near->at, sizeof near->at);
        return true;
    }
    const void *position = wd_entity_get(world, near->of, near->axes.component);
    if (position) {
        read_axes(&near->axes, position, centre);
    }
    return position != NULL;
}

double wd_near_distance_squared(const wd_axes *axes, const void *value, const double centre[3]) {
    return wd_distance_squared(axes, value, centre);
}
