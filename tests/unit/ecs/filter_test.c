#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/ids.h"
#include "support.h"
#include "support/random.h"
#include "world/filter.h"

WORLD_SUITE(filter);

static wd_path path_to(wd_component holder, const char *field) {
    wd_path path = {.component = holder};
    path.type = wd_type_follow(wd_component_type(world, holder), "it", wd_bytes_of(field),
                               &path.offset, &error);
    check(path.type);
    return path;
}

static void list_matches(void *ids, const wd_batch *rows) {
    WD_EACH_ROW (row, rows) {
        wd_vector_push((wd_ids *)ids, rows->entities[row]);
    }
}

static void assert_listed(const wd_filter *filter, const wd_entity *expected, size_t count) {
    wd_ids listed = {0};
    wd_filter_each(world, filter, list_matches, &listed);
    check(listed.count == count);
    wd_ids_sort(&listed);
    check(listed.count == count);
    wd_ids_append(&listed, expected, count);
    wd_ids_sort(&listed);
    check(listed.count == count);
    wd_vector_free(&listed);
}

static void assert_filter(const wd_filter *filter, const wd_entity *expected, size_t count) {
    if (!filter->skip_count) {
        assert_listed(filter, expected, count);
    }
    assert_yields(wd_iter_begin_filter(world, filter), expected, count);
    size_t matching = 0;
    wd_iter *iter = wd_iter_begin_filter(world, &(wd_filter){0});
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        WD_EACH_ROW (row, batch) {
            matching += wd_filter_matches(world, filter, batch->entities[row]);
        }
    }
    check(wd_iter_end(iter, &error) && matching == count);
}

static size_t rows_examined(const wd_filter *filter) {
    wd_iter *iter = wd_iter_begin_filter(world, filter);
    while (wd_iter_next(iter)) {
    }
    size_t examined = wd_iter_examined(iter);
    check(wd_iter_end(iter, &error));
    return examined;
}

#define WHERE(holder, field, operator, ...)                                                        \
    (&(wd_filter){.where = &(wd_condition){path_to(holder, field), operator, __VA_ARGS__},         \
                  .where_count = 1})

static wd_axes axes_of(wd_component holder) {
    wd_axes axes;
    check(wd_axes_find(world, holder, &axes, &error));
    return axes;
}

#define NEAR(holder, distance, ...)                                                                \
    (&(wd_filter){.near = &(wd_near){axes_of(holder), distance, __VA_ARGS__}})

static void index_field(const char *name, const char *type, const char *field) {
    wd_registration_def def = {.component = {.name = name, .type = type},
                               .policy = {.index = &field, .index_count = 1}};
    assert_ok(wd_edit_begin(world, &error));
    assert_ok(wd_schema_register(wd_world_schema(world), &def, &error));
    assert_ok(wd_edit_end(world, true, &error));
}

Test(filter, each_operator_and_a_missing_component_fails_them_all) {
    wd_entity low = create({health, I32(-1)}), mid = create({health, I32(5)});
    wd_entity high = create({health, I32(9)}, {position, NULL});
    create_empty();
    assert_filter(WHERE(health, "", WD_EQUAL, .number = 5), ENTITIES(mid));
    assert_filter(WHERE(health, "", WD_NOT_EQUAL, .number = 5), ENTITIES(low, high));
    assert_filter(WHERE(health, "", WD_LESS, .number = 5), ENTITIES(low));
    assert_filter(WHERE(health, "", WD_AT_MOST, .number = 5), ENTITIES(low, mid));
    assert_filter(WHERE(health, "", WD_MORE, .number = 5), ENTITIES(high));
    assert_filter(WHERE(health, "value", WD_AT_LEAST, .number = 5), ENTITIES(mid, high));
}

Test(filter, an_integer_is_compared_exactly_with_any_number) {
    wd_component large = component("Large", "u64");
    wd_entity top = create({large, &(uint64_t){UINT64_MAX}});
    wd_entity next = create({large, &(uint64_t){UINT64_MAX - 1}}), five = create({health, I32(5)});
    assert_filter(WHERE(large, "", WD_EQUAL, .number = UINT64_MAX), ENTITIES(top));
    assert_filter(WHERE(large, "", WD_MORE, .number = -1), ENTITIES(top, next));
    assert_filter(WHERE(health, "", WD_LESS, .number = 5.5), ENTITIES(five));
    assert_filter(WHERE(health, "", WD_EQUAL, .number = 5.5), NOTHING);
}

Test(filter, nan_is_in_no_order) {
    create({position, VEC2(0, NAN)});
    wd_entity zero = create({position, VEC2(1, -0.0F)});
    assert_filter(WHERE(position, "y", WD_AT_MOST, .number = 0), ENTITIES(zero));
    assert_filter(WHERE(position, "y", WD_AT_LEAST, .number = 0), ENTITIES(zero));
}

static const long double edges[] = {
    0,           -0.0L,     1,         -1,         0.5,       -0.5,      0.1L,
    0.1,         0.1F,      127,       128,        -128,      -129,      255,
    256,         32767,     -32768,    65535,      INT32_MAX, INT32_MIN, UINT32_MAX,
    0x1p53L + 1, INT64_MAX, INT64_MIN, UINT64_MAX, 0x1p64L,   FLT_MAX,   DBL_MAX,
    -DBL_MAX,    LDBL_MAX,  -LDBL_MAX, LDBL_MIN,   INFINITY,  -INFINITY, NAN};

static void put_nearest(wd_kind kind, void *value, long double number) {
    long double lowest = -INFINITY, highest = INFINITY;
    if (!wd_kind_is_float(kind)) {
        wd_kind_range(kind, &lowest, &highest);
        number = fminl(fmaxl(number, lowest), highest);
    }
    wd_value_put_number(kind, value, number);
}

Test(filter, a_scan_of_a_block_agrees_with_each_row_alone_for_every_kind_op_and_edge) {
    enum { ROWS = 2 * WD_COUNT(edges) };
    for (wd_kind kind = WD_BOOL; kind <= WD_ENTITY; kind++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Kind%d", (int)kind);
        wd_component holder = component(name, wd_type_builtin(kind)->name);
        wd_entity all[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            uint64_t value = 0;
            put_nearest(kind, &value, edges[i / 2]);
            all[i] = create({holder, &value});
        }
        for (size_t i = 0; i < WD_COUNT(edges) * (WD_AT_LEAST + 1); i++) {
            const wd_filter *filter = WHERE(holder, "", (wd_op)(i / WD_COUNT(edges)),
                                            .number = edges[i % WD_COUNT(edges)]);
            wd_ids expected = {0};
            for (size_t row = 0; row < ROWS; row++) {
                wd_ids_append(&expected, &all[row], wd_filter_matches(world, filter, all[row]));
            }
            assert_yields(wd_iter_begin_filter(world, filter), expected.items, expected.count);
            wd_vector_free(&expected);
        }
    }
}

Test(filter, strings_are_ordered_by_their_bytes) {
    wd_entity empty = create({title, NULL}), ant = create_empty(), ants = create_empty();
    set_title(ant, "ant");
    set_title(ants, "ants");
    wd_blob *word = wd_blob_make(world, "ant", 3);
    assert_filter(WHERE(title, "", WD_EQUAL, .value = &word), ENTITIES(ant));
    assert_filter(WHERE(title, "", WD_LESS, .value = &word), ENTITIES(empty));
    assert_filter(WHERE(title, "", WD_MORE, .value = &word), ENTITIES(ants));
    wd_blob_release(word);
}

Test(filter, conditions_terms_and_skips_all_apply) {
    const wd_entity *all = populate();
    wd_condition range[] = {{path_to(health, ""), WD_AT_LEAST, .number = 510},
                            {path_to(health, ""), WD_LESS, .number = 519}};
    wd_filter filter = {.all = {&red, 1}, .where = range, .where_count = 2};
    assert_filter(&filter, ENTITIES(all[510], all[513], all[516]));
    filter.skip = &all[513];
    filter.skip_count = 1;
    assert_yields(wd_iter_begin_filter(world, &filter), ENTITIES(all[510], all[516]));
}

Test(filter, an_index_saves_the_scan) {
    const wd_entity *all = populate();
    const wd_filter *seven = WHERE(health, "", WD_EQUAL, .number = 7);
    cr_assert_eq(rows_examined(seven), MANY);
    index_field("Health", "i32", "value");
    assert_filter(seven, ENTITIES(all[7]));
    cr_assert_lt(rows_examined(seven), 10);
}

Test(filter, an_index_follows_every_kind_of_write) {
    index_field("Health", "i32", "value");
    const wd_entity *all = populate();
    const wd_filter *zero = WHERE(health, "", WD_EQUAL, .number = 0);
    assert_filter(zero, ENTITIES(all[0]));
    set(all[0], {health, I32(1)});
    set(all[1], {health, I32(0)});
    *(int32_t *)wd_entity_ref(world, all[2], health) = 0;
    wd_entity made = create({health, I32(0)});
    assert_filter(zero, ENTITIES(all[1], all[2], made));
    wd_world_begin(world);
    destroy(made);
    unset(all[1], health);
    set(all[3], {health, I32(0)});
    assert_filter(zero, ENTITIES(all[2], all[3]));
    wd_world_undo(world);
    assert_filter(zero, ENTITIES(all[1], all[2], made));
}

Test(filter, an_index_finds_strings_and_both_zeros) {
    index_field("Title", "string", "value");
    index_field("Position", "Vec2", "y");
    wd_entity plus = create({position, VEC2(0, 0)}), minus = create({position, VEC2(0, -0.0F)});
    set_title(plus, "ant");
    set_title(minus, "bee");
    wd_blob *word = wd_blob_make(world, "bee", 3);
    assert_filter(WHERE(title, "", WD_EQUAL, .value = &word), ENTITIES(minus));
    assert_filter(WHERE(position, "y", WD_EQUAL, .number = 0), ENTITIES(plus, minus));
    wd_blob_release(word);
}

Test(filter, an_index_survives_a_migration) {
    index_field("Position", "Vec2", "y");
    wd_entity entity = create({position, VEC2(1, 2)});
    assert_filter(WHERE(position, "y", WD_EQUAL, .number = 2), ENTITIES(entity));
    assert_ok(try_define("Vec2", FIELDS(FIELD("a", "f64"), FIELD("x", "f64"), FIELD("y", "f64"))));
    assert_filter(WHERE(position, "y", WD_EQUAL, .number = 2), ENTITIES(entity));
}

Test(filter, near_includes_its_radius) {
    wd_entity edge = create({position, VEC2(-3, -4)}), centre = create({position, VEC2(0, 0)});
    create({position, VEC2(3, 4.01F)});
    create({velocity, VEC2(0, 0)});
    assert_filter(NEAR(position, 5, .at = {0, 0}), ENTITIES(edge, centre));
    assert_filter(NEAR(position, 0, .at = {-3, -4}), ENTITIES(edge));
}

Test(filter, near_uses_z_and_integer_axes) {
    assert_ok(try_define("Cell", FIELDS(FIELD("x", "i32"), FIELD("y", "i32"), FIELD("z", "i32"))));
    wd_component cell = component("Cell", "Cell");
    wd_entity low = create({cell, (int32_t[]){1, 1, 1}});
    create({cell, (int32_t[]){1, 1, 9}});
    assert_filter(NEAR(cell, 2, .at = {0, 0, 0}), ENTITIES(low));
}

Test(filter, near_needs_a_component_with_x_and_y) {
    assert_fails(wd_axes_find(world, health, &(wd_axes){0}, &error), WD_BAD_REQUEST, "Health");
}

Test(filter, near_an_entity_follows_it_and_matches_nothing_once_it_has_no_position) {
    wd_entity hero = create({position, VEC2(0, 0)}), tree = create({position, VEC2(100, 0)});
    const wd_filter *around = NEAR(position, 10, .of = hero);
    assert_filter(around, ENTITIES(hero));
    set(hero, {position, VEC2(95, 0)});
    assert_filter(around, ENTITIES(hero, tree));
    unset(hero, position);
    assert_filter(around, NOTHING);
    destroy(hero);
    assert_filter(around, NOTHING);
}

Test(filter, positions_that_are_huge_or_not_finite_disturb_no_neighbour) {
    populate();
    wd_entity plain = create({position, VEC2(1, 1)}), far = create({position, VEC2(3e38F, -3e38F)});
    create({position, VEC2(NAN, 1)});
    create({position, VEC2(1, -INFINITY)});
    assert_filter(NEAR(position, 5, .at = {0, 0}), ENTITIES(plain));
    assert_filter(NEAR(position, 1, .at = {3e38F, -3e38F}), ENTITIES(far));
    assert_filter(NEAR(position, 1e100, .at = {0, 0}), ENTITIES(plain, far));
}

Test(filter, near_finds_doubles_and_integers_however_far_out) {
    assert_ok(try_define("Far", FIELDS(FIELD("x", "f64"), FIELD("y", "i32"), FIELD("z", "i64"))));
    wd_component far = component("Far", "Far");
    for (int bits = 0; bits < 70; bits++) {
        double x = ldexp(bits % 2 ? -1 : 1, bits + 4);
        wd_entity entity = create({far, NULL});
        *(double *)field_of(entity, far, "x") = x;
        *(int32_t *)field_of(entity, far, "y") = -7;
        *(int64_t *)field_of(entity, far, "z") = 9;
        for (int i = 0; i < 64; i++) {
            create({far, NULL});
        }
        assert_filter(NEAR(far, 5, .at = {x, -4, 13}), ENTITIES(entity));
        assert_filter(NEAR(far, 5, .at = {x, -3, 13}), NOTHING);
    }
}

Test(filter, near_misses_nothing_on_the_edge_of_a_circle_or_a_cell) {
    enum { SIDE = 41, COUNT = SIDE * SIDE };
    static wd_entity all[COUNT];
    for (int i = 0; i < COUNT; i++) {
        int x = i / SIDE - SIDE / 2, y = i % SIDE - SIDE / 2;
        all[i] = create({position, VEC2((float)x, (float)y)});
    }
    const double radii[] = {0, 1, 2, 5, 7.5, 10, 13};
    for (size_t round = 0; round < 17 * WD_COUNT(radii); round++) {
        double x = (double)(round % 17) / 2 - 4, y = (double)(round % 5) - 2;
        const wd_filter *filter = NEAR(position, radii[round / 17], .at = {x, y});
        wd_ids expected = {0};
        for (int i = 0; i < COUNT; i++) {
            wd_ids_append(&expected, &all[i], wd_filter_matches(world, filter, all[i]));
        }
        assert_listed(filter, expected.items, expected.count);
        wd_vector_free(&expected);
    }
}

static void scatter(uint64_t *seed) {
    wd_iter *iter = wd_iter_begin(query_of(position));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        vec2 *places = wd_iter_write(iter, position);
        WD_EACH_ROW (row, batch) {
            places[row].x = (float)random_below(seed, 1000) - 500;
            places[row].y = (float)random_below(seed, 1000) - 500;
        }
    }
    check(wd_iter_end(iter, &error));
}

Test(filter, near_agrees_with_a_scan_at_any_radius_as_entities_move) {
    enum { COUNT = 5000 };
    static wd_entity all[COUNT];
    assert_ok(wd_entity_create_many(world, WD_VALUES({position, NULL}), COUNT, all, &error));
    uint64_t seed = 5;
    const double radii[] = {30, 0, 400, 2, 30, 5000, 30, 90};
    for (size_t round = 0; round < 2 * WD_COUNT(radii); round++) {
        if (round % 2 == 0) {
            scatter(&seed);
        }
        double radius = radii[round / 2];
        vec2 centre = position_of(all[round]);
        wd_ids expected = {0};
        for (size_t i = 0; i < COUNT; i++) {
            double x = position_of(all[i]).x - centre.x, y = position_of(all[i]).y - centre.y;
            wd_ids_append(&expected, &all[i], x * x + y * y <= radius * radius);
        }
        assert_filter(NEAR(position, radius, .of = all[round]), expected.items, expected.count);
        wd_vector_free(&expected);
    }
    cr_assert_lt(rows_examined(NEAR(position, 30, .at = {0, 0})), COUNT / 10);
}

Test(filter, no_standard_search_spoils_the_grid_of_another) {
    for (int i = 0; i < 10000; i++) {
        create({position, VEC2((float)(i % 100) * 10, (float)(i - i % 100) / 10)});
    }
    for (int exponent = 4; exponent < 20; exponent += 2) {
        rows_examined(NEAR(position, pow(10, exponent), .grid = WD_GRID_STANDARD));
    }
    cr_assert_lt(rows_examined(NEAR(position, 20, .at = {500, 500}, .grid = WD_GRID_STANDARD)),
                 100);
    cr_assert_lt(rows_examined(NEAR(position, 20, .at = {500, 500})), 100);
}

Test(filter, a_grid_of_terms_offers_nothing_that_fails_them) {
    for (int i = 0; i < 1000; i++) {
        create({position, VEC2(0, 0)}, {velocity, VEC2(0, 0)});
    }
    wd_entity still = create({position, VEC2(1, 1)});
    wd_filter filter = *NEAR(position, 5, .grid = WD_GRID_OF_TERMS);
    filter.none = (wd_terms){&velocity, 1};
    assert_filter(&filter, ENTITIES(still));
    cr_assert_eq(rows_examined(&filter), 1);
}
