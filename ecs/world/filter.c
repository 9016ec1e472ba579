/* Testing a filter: on one row, on a list of places, and on a block of rows. */
#include "filter.h"

#include <math.h>

#include "spatial/axes.h"
#include "world.h"

/* `order` is negative, zero or positive. Each op's mask has a bit for each of those that passes. */
static inline bool holds_order(wd_op op, int order) {
    static const uint8_t passing[] = {[WD_LESS] = 1, [WD_EQUAL] = 2,     [WD_AT_MOST] = 3,
                                      [WD_MORE] = 4, [WD_NOT_EQUAL] = 5, [WD_AT_LEAST] = 6};
    return passing[op] >> ((order >= 0) + (order > 0)) & 1;
}

static inline bool field_passes(const wd_condition *condition, const void *field) {
    const wd_type *type = condition->path.type;
    if (type->kind <= WD_ENTITY) {
        long double have = wd_field_number(type->kind, field), want = condition->number;
        if (WD_LIKELY(!isunordered(have, want))) {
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

static inline bool passes_where(const wd_filter *filter, wd_place place) {
    for (size_t i = 0; i < filter->where_count; i++) {
        const wd_condition *condition = &filter->where[i];
        const wd_column *column = wd_table_column(place.table, condition->path.component);
        if (!column || !field_passes(condition, (const uint8_t *)wd_column_at(column, place.row) +
                                                    condition->path.offset)) {
            return false;
        }
    }
    return true;
}

static bool is_near(const wd_near *near, const double centre[3], wd_place place) {
    const wd_column *column = wd_table_column(place.table, near->axes.component);
    return column && wd_distance_squared(&near->axes, wd_column_at(column, place.row), centre) <=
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

bool wd_place_passes(const wd_filter *filter, wd_place place) {
    return has_terms(filter, place) && passes_where(filter, place);
}

void wd_filter_places(const wd_world *world, const wd_filter *filter, const double *centre,
                      wd_ids *places) {
    const wd_near *near = centre ? filter->near : NULL;
    if (!near && !filter->where_count && !wd_filter_has_terms(filter)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < places->count; i++) {
        wd_place place = wd_place_unpack(world, places->items[i]);
        places->items[kept] = places->items[i];
        kept += has_terms(filter, place) && (!near || is_near(near, centre, place)) &&
                passes_where(filter, place);
    }
    places->count = kept;
}

bool wd_filter_matches(const wd_world *world, const wd_filter *filter, wd_entity entity) {
    wd_place place = wd_place_of(world, entity);
    const wd_near *near = filter->near;
    double centre[3];
    return place.table && has_terms(filter, place) &&
           (!near || (wd_near_centre(world, near, centre) && is_near(near, centre, place))) &&
           passes_where(filter, place);
}

/* The rest does the same for a block of rows. A condition on a number becomes a range in the
 * field's own type, once for the block. */

/* Every op is to lie within a range or, for !=, outside it. It is empty unless low <= high. */
typedef struct range {
    long double low, high;
} range;

/* Given the values of the type that are nearest to the number on each side: first those that may
 * equal it, and then those that may not. */
static range range_of(wd_op op, range all, range floor_and_ceiling, range below_and_above) {
    switch (op) {
    case WD_LESS: return (range){all.low, below_and_above.low};
    case WD_AT_MOST: return (range){all.low, floor_and_ceiling.low};
    case WD_MORE: return (range){below_and_above.high, all.high};
    case WD_AT_LEAST: return (range){floor_and_ceiling.high, all.high};
    default: return (range){floor_and_ceiling.high, floor_and_ceiling.low};
    }
}

static range range_of_integers(wd_op op, wd_kind kind, long double number) {
    range all, nearest = {floorl(number), ceill(number)};
    wd_kind_range(kind, &all.low, &all.high);
    range found = range_of(op, all, nearest, (range){nearest.high - 1, nearest.low + 1});
    return (range){found.low < all.low ? all.low : found.low,
                   found.high > all.high ? all.high : found.high};
}

static range range_of_doubles(wd_op op, long double number) {
    double near = (double)number;
    range strict = {near < number ? near : nextafter(near, -INFINITY),
                    near > number ? near : nextafter(near, INFINITY)};
    /* Nothing lies beyond an infinity. */
    strict =
        (range){number == -INFINITY ? NAN : strict.low, number == INFINITY ? NAN : strict.high};
    return range_of(op, (range){-INFINITY, INFINITY}, near == number ? (range){near, near} : strict,
                    strict);
}

typedef struct fields {
    const uint8_t *first;
    size_t stride;
    uint32_t rows;
} fields;

#define MARK_WITHIN(type, bound_type)                                                              \
    static void mark_##type(fields from, range wanted, uint64_t *within) {                         \
        bound_type low = (bound_type)wanted.low, high = (bound_type)wanted.high;                   \
        for (uint32_t first = 0; first < from.rows; first += 64) {                                 \
            uint64_t word = 0;                                                                     \
            for (uint32_t row = WD_MIN(first + 64, from.rows); row-- > first;) {                   \
                bound_type have = *(const type *)(from.first + row * from.stride);                 \
                word = word * 2 + ((have >= low) & (have <= high));                                \
            }                                                                                      \
            within[first / 64] = word;                                                             \
        }                                                                                          \
    }

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c)
MARK_WITHIN(int8_t, int64_t)
MARK_WITHIN(int16_t, int64_t)
MARK_WITHIN(int32_t, int64_t)
MARK_WITHIN(int64_t, int64_t)
MARK_WITHIN(uint8_t, uint64_t)
MARK_WITHIN(uint16_t, uint64_t)
MARK_WITHIN(uint32_t, uint64_t)
MARK_WITHIN(uint64_t, uint64_t)
MARK_WITHIN(float, double)
MARK_WITHIN(double, double)
// NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c)

static void keep_numbers(const wd_condition *condition, fields from, uint64_t *mask) {
    static void (*const mark[])(fields, range, uint64_t *) = {
        [WD_BOOL] = mark_uint8_t, [WD_I8] = mark_int8_t,    [WD_I16] = mark_int16_t,
        [WD_I32] = mark_int32_t,  [WD_I64] = mark_int64_t,  [WD_U8] = mark_uint8_t,
        [WD_U16] = mark_uint16_t, [WD_U32] = mark_uint32_t, [WD_U64] = mark_uint64_t,
        [WD_F32] = mark_float,    [WD_F64] = mark_double,   [WD_ENTITY] = mark_uint64_t,
    };
    wd_kind kind = condition->path.type->kind;
    /* Memory that a module wrote may hold any number in a bool or an entity. */
    wd_kind stored = kind == WD_BOOL ? WD_U8 : kind == WD_ENTITY ? WD_U64 : kind;
    range wanted = wd_kind_is_float(kind)
                       ? range_of_doubles(condition->op, condition->number)
                       : range_of_integers(condition->op, stored, condition->number);
    uint64_t within[WD_BLOCK_WORDS] = {0};
    if (wanted.low <= wanted.high) {
        mark[kind](from, wanted, within);
    }
    for (size_t i = 0; i < WD_BLOCK_WORDS; i++) {
        mask[i] &= condition->op == WD_NOT_EQUAL ? ~within[i] : within[i];
    }
}

/* False if the table lacks the component, and so no row passes. */
static bool find_fields(wd_place first, uint32_t rows, wd_component component, fields *found,
                        uint64_t *mask) {
    const wd_column *column = wd_table_column(first.table, component);
    if (!column) {
        memset(mask, 0, WD_BLOCK_WORDS * sizeof *mask);
        return false;
    }
    *found = (fields){wd_column_at(column, first.row), column->size, rows};
    return true;
}

void wd_block_passes(const wd_filter *filter, wd_place first, uint32_t rows, const double centre[3],
                     uint64_t *mask) {
    enum { FEW_ROWS = 16 };
    fields from;
    for (const wd_condition *condition = filter->where;
         filter->where_count && condition < filter->where + filter->where_count &&
         find_fields(first, rows, condition->path.component, &from, mask);
         condition++) {
        from.first += condition->path.offset;
        if (condition->path.type->kind <= WD_ENTITY &&
            wd_bits_count(mask, WD_BLOCK_WORDS) > FEW_ROWS) {
            keep_numbers(condition, from, mask);
            continue;
        }
        WD_EACH_BIT (row, mask, rows) {
            wd_bits_put(mask, row, field_passes(condition, from.first + row * from.stride));
        }
    }
    const wd_near *near = filter->near;
    if (near && find_fields(first, rows, near->axes.component, &from, mask)) {
        WD_EACH_BIT (row, mask, rows) {
            wd_bits_put(mask, row,
                        wd_distance_squared(&near->axes, from.first + row * from.stride, centre) <=
                            near->radius * near->radius);
        }
    }
}
