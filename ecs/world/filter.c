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

static bool passes(const wd_condition *condition, const void *field) {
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

static inline double read_axis(const wd_axes *axes, uint32_t axis, const uint8_t *value) {
    const void *field = value + axes->offsets[axis];
    return axes->kinds[axis] == WD_F32 ? *(const float *)field
                                       : (double)wd_value_number(axes->kinds[axis], field);
}

static inline double distance_squared(const wd_axes *axes, const void *value,
                                      const double centre[3]) {
    double x = read_axis(axes, 0, value) - centre[0], y = read_axis(axes, 1, value) - centre[1];
    double z = axes->count > 2 ? read_axis(axes, 2, value) - centre[2] : 0;
    return x * x + y * y + z * z;
}

static inline bool is_near(const wd_near *near, const wd_column *column, uint32_t row,
                           const double centre[3]) {
    return column && distance_squared(&near->axes, wd_column_at(column, row), centre) <=
                         near->radius * near->radius;
}

static bool passes_where(const wd_filter *filter, wd_place place) {
    for (size_t i = 0; i < filter->where_count; i++) {
        const wd_condition *condition = &filter->where[i];
        const wd_column *column = wd_table_column(place.table, condition->path.component);
        if (!column || !passes(condition, (const uint8_t *)wd_column_at(column, place.row) +
                                              condition->path.offset)) {
            return false;
        }
    }
    return true;
}

bool wd_row_passes(const wd_filter *filter, wd_place place, const double centre[3]) {
    const wd_near *near = filter->near;
    return (!near ||
            is_near(near, wd_table_column(place.table, near->axes.component), place.row, centre)) &&
           passes_where(filter, place);
}

static size_t count_held(const wd_terms *terms, wd_place place) {
    size_t held = 0;
    for (size_t i = 0; i < terms->count; i++) {
        held += wd_table_has(place.table, place.row, terms->ids[i]);
    }
    return held;
}

bool wd_row_has_terms(const wd_filter *filter, wd_place place) {
    return count_held(&filter->all, place) == filter->all.count &&
           (filter->any.count == 0 || count_held(&filter->any, place)) &&
           !count_held(&filter->none, place);
}

/* With no branch on the outcome: about half of what a grid offers lies outside the circle. */
static void keep_near(const wd_world *world, wd_near near, const double centre[3], wd_ids *places) {
    const wd_table *table = NULL;
    const wd_column *column = NULL;
    uint64_t *kept = places->items;
    for (size_t i = 0, count = places->count; i < count; i++) {
        wd_place place = wd_place_unpack(world, *kept = places->items[i]);
        if (place.table != table) {
            table = place.table;
            column = wd_table_column(table, near.axes.component);
        }
        kept += is_near(&near, column, place.row, centre);
    }
    places->count = (size_t)(kept - places->items);
}

void wd_filter_places(const wd_world *world, const wd_filter *filter, const double centre[3],
                      wd_ids *places) {
    if (filter->near) {
        keep_near(world, *filter->near, centre, places);
    }
    if (filter->where_count + filter->all.count + filter->any.count + filter->none.count == 0) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < places->count; i++) {
        wd_place place = wd_place_unpack(world, places->items[i]);
        if (passes_where(filter, place) && wd_row_has_terms(filter, place)) {
            places->items[kept++] = places->items[i];
        }
    }
    places->count = kept;
}

bool wd_filter_matches(const wd_world *world, const wd_filter *filter, wd_entity entity) {
    wd_place place = wd_place_of(world, entity);
    double centre[3] = {0};
    return place.table && wd_row_has_terms(filter, place) &&
           (!filter->near || wd_near_centre(world, filter->near, centre)) &&
           wd_row_passes(filter, place, centre);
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

void wd_axes_read(const wd_axes *axes, const void *value, double point[3]) {
    point[0] = read_axis(axes, 0, value);
    point[1] = read_axis(axes, 1, value);
    point[2] = axes->count > 2 ? read_axis(axes, 2, value) : 0;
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
    return distance_squared(axes, value, centre);
}
