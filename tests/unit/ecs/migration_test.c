#include "support.h"

WORLD_SUITE(migration);

#define DROP(name) .drop = (const char *[]){name}, .drop_count = 1

static float real(wd_entity entity, const char *field) {
    return *(float *)field_of(entity, position, field);
}

Test(migration, a_new_field_is_zero_in_every_row_of_every_registration) {
    const wd_entity *all = populate();
    for (int i = 0; i < MANY; i++) {
        set(all[i], {position, VEC2((float)i, 2)}, {velocity, VEC2(3, 4)});
    }
    assert_ok(try_define("Vec2", FIELDS(FIELD("a", "f32"), FIELD("x", "f32"), FIELD("y", "f32"))));
    for (int i = 0; i < MANY; i++) {
        check(real(all[i], "a") == 0 && real(all[i], "x") == (float)i && real(all[i], "y") == 2);
        check(*(float *)field_of(all[i], velocity, "y") == 4);
        check(health_of(all[i]) == i && has(all[i], red) == (i % 3 == 0));
    }
}

Test(migration, a_new_field_takes_the_default_registered_in_the_same_edit) {
    wd_entity entity = create({position, VEC2(1, 2)});
    wd_schema *schema = wd_world_schema(world);
    wd_type_def type = {"Vec2", FIELDS(FIELD("x", "f32"), FIELD("y", "f32"), FIELD("z", "f32"))};
    wd_registration_def again = {
        .component = {.name = "Position", .type = "Vec2", .default_value = (float[]){7, 8, 9}}};
    assert_ok(wd_edit_begin(world, &error));
    assert_ok(wd_schema_define(schema, &type, &error) &&
              wd_schema_register(schema, &again, &error));
    assert_ok(wd_edit_end(world, true, &error));
    cr_assert(real(entity, "x") == 1 && real(entity, "z") == 9);
}

Test(migration, an_edit_that_is_not_kept_leaves_no_trace) {
    assert_ok(wd_edit_begin(world, &error));
    wd_registration_def mana = {.component = {.name = "Mana", .type = "u8"}};
    assert_ok(wd_schema_register(wd_world_schema(world), &mana, &error));
    cr_assert_not(wd_edit_end(world, false, &error));
    cr_assert_eq(wd_component_find(world, "Mana"), 0);
}

Test(migration, a_number_changes_type_exactly_when_nothing_can_be_lost) {
    /* Bits below and above zero that each holds exactly. */
    const struct {
        wd_kind kind;
        int negative_bits, positive_bits;
    } kinds[] = {{WD_I8, 7, 7},    {WD_I16, 15, 15}, {WD_I32, 31, 31}, {WD_I64, 63, 63},
                 {WD_U8, 0, 8},    {WD_U16, 0, 16},  {WD_U32, 0, 32},  {WD_U64, 0, 64},
                 {WD_F32, 24, 24}, {WD_F64, 53, 53}};
    for (size_t pair = 0; pair < WD_COUNT(kinds) * WD_COUNT(kinds); pair++) {
        size_t from = pair / WD_COUNT(kinds), to = pair % WD_COUNT(kinds);
        bool lossless = kinds[to].negative_bits >= kinds[from].negative_bits &&
                        kinds[to].positive_bits >= kinds[from].positive_bits &&
                        (wd_kind_is_float(kinds[to].kind) || !wd_kind_is_float(kinds[from].kind));
        long double highest = (long double)(UINT64_MAX >> (64 - kinds[from].positive_bits));
        long double extreme = kinds[from].negative_bits ? -highest : highest;
        uint64_t value;
        wd_value_put_number(kinds[from].kind, &value, extreme);

        wd_world_begin(world);
        wd_component number = component("Number", wd_type_builtin(kinds[from].kind)->name);
        wd_entity entity = create({number, &value});
        bool done = try_register("Number", .type = wd_type_builtin(kinds[to].kind)->name);
        cr_assert_eq(done, lossless, "from %zu to %zu", from, to);
        check(done || error.code == WD_SCHEMA_CONFLICT);
        check(wd_value_number(kinds[done ? to : from].kind, wd_entity_get(world, entity, number)) ==
              extreme);
        wd_world_undo(world);
    }
}

Test(migration, was_renames_a_field_and_is_harmless_once_done) {
    wd_entity entity = create({position, VEC2(1, 2)});
    for (int round = 0; round < 2; round++) {
        assert_ok(try_define("Vec2", FIELDS(FIELD("y", "f32"), {"z", "f32", .was = "x"})));
        cr_assert(real(entity, "z") == 1 && real(entity, "y") == 2);
    }
}

Test(migration, drop_discards_a_field_and_is_harmless_once_done) {
    wd_entity entity = create({position, VEC2(1, 2)});
    for (int round = 0; round < 2; round++) {
        assert_ok(try_define("Vec2", FIELDS(FIELD("y", "f32")), DROP("x")));
        cr_assert_eq(real(entity, "y"), 2);
    }
    cr_assert_eq(wd_type_size_bytes(wd_component_type(world, position)), 4);
}

Test(migration, leaving_a_field_out_is_refused_with_the_words_to_write) {
    wd_entity entity = create({position, VEC2(1, 2)});
    assert_fails(try_define("Vec2", FIELDS(FIELD("y", "f32"))), WD_SCHEMA_CONFLICT, "drop");
    cr_assert_eq(position_of(entity).x, 1);
}

Test(migration, a_change_of_kind_is_refused) {
    assert_fails(try_register("Title", .type = "i32"), WD_SCHEMA_CONFLICT, "Title");
    assert_fails(try_register("Health", .type = "Tag"), WD_SCHEMA_CONFLICT, "Health");
    component("Slots", "u8[4]");
    assert_fails(try_register("Slots", .type = "u8[3]"), WD_SCHEMA_CONFLICT, "Slots");
}

Test(migration, reaches_into_nested_types_arrays_and_lists) {
    typedef struct route_value {
        vec2 ends[2];
        wd_blob *stops;
    } route_value;
    assert_ok(try_define("Route", .size_bytes = sizeof(route_value),
                         FIELDS({"ends", "Vec2[2]", offsetof(route_value, ends), NULL},
                                {"stops", "Vec2[]", offsetof(route_value, stops), NULL})));
    wd_component route = component("Route", "Route");
    size_t offset_bytes;
    const wd_type *list = wd_type_field(wd_component_type(world, route), "stops", &offset_bytes);
    route_value value = {{{1, 2}, {3, 4}},
                         wd_blob_make_list(world, list, (vec2[]){{5, 6}, {7, 8}}, 2)};
    wd_entity entity = create({route, &value});
    wd_blob_release(value.stops);

    assert_ok(try_define("Vec2", FIELDS(FIELD("x", "f64"), FIELD("y", "f64"))));
    const double ends[] = {1, 2, 3, 4}, stops[] = {5, 6, 7, 8};
    cr_assert_arr_eq(field_of(entity, route, "ends"), ends, sizeof ends);
    wd_blob *migrated = wd_value_blob(field_of(entity, route, "stops"));
    cr_assert(wd_bytes_equal(wd_blob_bytes(migrated), (wd_bytes){stops, sizeof stops}));
}

Test(migration, the_default_migrates_too) {
    assert_ok(try_register("Position", .type = "Vec2", .default_value = VEC2(1, 2)));
    assert_ok(try_define("Vec2", FIELDS(FIELD("x", "f64"), FIELD("y", "f64"))));
    cr_assert_eq(*(double *)field_of(create({position, NULL}), position, "y"), 2);
}

Test(migration, a_new_default_leaves_stored_values) {
    wd_entity old = create({health, NULL});
    assert_ok(try_register("Health", .type = "i32", .default_value = I32(5)));
    cr_assert(health_of(old) == 100 && health_of(create({health, NULL})) == 5);
}

Test(migration, a_tag_may_gain_a_field_and_lose_it_again) {
    const wd_entity *all = populate();
    wd_query *query = query_of(red);
    assert_ok(try_define("Tag", FIELDS(FIELD("shade", "u8"))));
    cr_assert(*(uint8_t *)field_of(all[3], red, "shade") == 0 && health_of(all[3]) == 3);
    cr_assert_eq(wd_query_count(query), (MANY + 2) / 3);
    wd_world_validate(world);
    assert_ok(try_define("Tag", DROP("shade")));
    cr_assert(has(all[3], red) && !has(all[4], red));
    cr_assert_eq(wd_query_count(query), (MANY + 2) / 3);
}

Test(migration, becoming_unique_is_refused_while_two_hold_it) {
    create({health, NULL});
    wd_entity second = create({health, NULL});
    cr_assert_not(try_register("Health", .type = "i32", .unique = true));
    destroy(second);
    assert_ok(try_register("Health", .type = "i32", .unique = true));
}
