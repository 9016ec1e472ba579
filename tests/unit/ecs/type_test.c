#include "base/kernels.h"
#include "support.h"

WORLD_SUITE(type);

Test(type, the_kernels_are_those_asked_for) {
    bool portable = getenv("WORLDD_TEST_PORTABLE") || !wd_kernels_avx2();
    cr_assert_str_eq(wd_world_kernels(world), portable ? "portable" : "avx2");
}

Test(type, two_registrations_of_one_type_hold_separate_values) {
    wd_component mana = component("Mana", "f32"), stamina = component("Stamina", "f32");
    cr_assert_neq(mana, stamina);
    cr_assert_eq(wd_component_type(world, mana), wd_component_type(world, stamina));
    wd_entity entity = create({mana, &(float){1}}, {stamina, &(float){2}});
    cr_assert_eq(*(const float *)wd_entity_get(world, entity, mana), 1);
    cr_assert_eq(*(const float *)wd_entity_get(world, entity, stamina), 2);
}

Test(type, a_component_is_found_by_name_and_id) {
    cr_assert_eq(wd_component_find(world, "Velocity"), velocity);
    cr_assert_str_eq(wd_component_name(world, velocity), "Velocity");
    cr_assert_str_eq(wd_type_name(wd_component_type(world, velocity)), "Vec2");
    cr_assert_eq(wd_component_find(world, "velocity"), 0);
    cr_assert_null(wd_component_name(world, 0));
    cr_assert_null(wd_component_type(world, UINT32_MAX));
}

Test(type, defining_the_same_again_is_harmless) {
    wd_entity entity = create({position, VEC2(1, 2)});
    assert_ok(try_define("Vec2", FIELDS(FIELD("y", "f32"), FIELD("x", "f32"))));
    cr_assert_eq(component("Position", "Vec2"), position);
    cr_assert_eq(position_of(entity).y, 2);
}

Test(type, a_schema_id_under_a_new_name_renames) {
    wd_component mana = must(try_register("Mana", .type = "i32", .schema_id = 7));
    wd_entity entity = create({mana, I32(5)});
    cr_assert_eq(try_register("Magic", .type = "i32", .schema_id = 7), mana);
    cr_assert_eq(wd_component_find(world, "Mana"), 0);
    cr_assert_eq(wd_component_find(world, "Magic"), mana);
    cr_assert_eq(*(const int32_t *)wd_entity_get(world, entity, mana), 5);
}

Test(type, a_rename_may_not_take_another_components_name) {
    wd_component mana = must(try_register("Mana", .type = "i32", .schema_id = 7));
    assert_fails(try_register("Health", .type = "i32", .schema_id = 7), WD_SCHEMA_CONFLICT,
                 "Health");
    cr_assert_str_eq(wd_component_name(world, mana), "Mana");
}

Test(type, a_default_is_copied_and_is_otherwise_zero) {
    int32_t given = 9;
    wd_component mana = must(try_register("Mana", .type = "i32", .default_value = &given));
    given = 0;
    wd_entity entity = create({mana, NULL}, {position, NULL}, {title, NULL});
    cr_assert_eq(*(const int32_t *)wd_entity_get(world, entity, mana), 9);
    cr_assert(position_of(entity).x == 0 && position_of(entity).y == 0);
    cr_assert_str_eq(title_of(entity), "");
}

Test(type, every_type_of_field_has_the_size_that_c_gives_it) {
    const struct {
        const char *type;
        size_t size_bytes;
    } cases[] = {{"bool", 1},   {"i8", 1},      {"i16", 2},    {"i32", 4},      {"i64", 8},
                 {"u8", 1},     {"u16", 2},     {"u32", 4},    {"u64", 8},      {"f32", 4},
                 {"f64", 8},    {"entity", 8},  {"string", 8}, {"bytes", 8},    {"any", 8},
                 {"object", 8}, {"u8[]", 8},    {"i16[3]", 6}, {"Vec2[4]", 32}, {"Vec2", 8},
                 {"Tag", 0},    {"u8[][2]", 16}};
    for (size_t i = 0; i < WD_COUNT(cases); i++) {
        char name[] = {'C', (char)('a' + i), 0};
        wd_component made = component(name, cases[i].type);
        cr_assert_eq(wd_type_size_bytes(wd_component_type(world, made)), cases[i].size_bytes, "%s",
                     cases[i].type);
        const void *value = wd_entity_get(world, create({made, NULL}), made);
        cr_assert(value && memcmp(value, (char[32]){0}, cases[i].size_bytes) == 0);
    }
}

Test(type, a_c_struct_keeps_its_own_layout) {
    typedef struct unit {
        bool ready;
        double weight;
        int16_t slots[3];
        wd_entity target;
    } unit;
    assert_ok(try_define("Unit", .size_bytes = sizeof(unit),
                         FIELDS({"ready", "bool", offsetof(unit, ready), NULL},
                                {"weight", "f64", offsetof(unit, weight), NULL},
                                {"slots", "i16[3]", offsetof(unit, slots), NULL},
                                {"target", "entity", offsetof(unit, target), NULL})));
    wd_component made = component("Unit", "Unit");
    wd_entity entity = create({made, &(unit){true, 2.5, {1, 2, -3}, 77}});
    cr_assert_eq(*(double *)field_of(entity, made, "weight"), 2.5);
    cr_assert_eq(((int16_t *)field_of(entity, made, "slots"))[2], -3);
    cr_assert_eq(((const unit *)wd_entity_get(world, entity, made))->target, 77);
}

Test(type, a_layout_that_cannot_be_right_is_refused) {
    assert_fails(try_define("Bad", .size_bytes = 8, FIELDS({"a", "i32", 8, NULL})), WD_BAD_REQUEST,
                 "Bad");
    assert_fails(try_define("Bad", .size_bytes = 8, FIELDS({"a", "i32", 1, NULL})), WD_BAD_REQUEST,
                 "Bad");
    assert_fails(
        try_define("Bad", .size_bytes = 8, FIELDS({"a", "i64", 0, NULL}, {"b", "i32", 4, NULL})),
        WD_BAD_REQUEST, "Bad");
}

Test(type, a_chosen_layout_aligns_every_field) {
    const wd_type *type = try_define(
        "Mixed", FIELDS(FIELD("a", "u8"), FIELD("b", "f64"), FIELD("c", "u8"), FIELD("d", "i32")));
    size_t b, d;
    cr_assert(type && wd_type_field(type, "b", &b) && wd_type_field(type, "d", &d));
    cr_assert(b % 8 == 0 && d % 4 == 0 && wd_type_size_bytes(type) % 8 == 0);
    cr_assert_null(wd_type_field(type, "e", &b));
}

Test(type, a_malformed_name_is_refused) {
    assert_fails(try_register("9lives", .type = "i32"), WD_BAD_REQUEST, "9lives");
    assert_fails(try_register("@mine", .type = "i32"), WD_BAD_REQUEST, "@mine");
    assert_fails(try_define("Pair", FIELDS(FIELD("a b", "i32"))), WD_BAD_REQUEST, "a b");
    assert_fails(try_define("Pair", FIELDS(FIELD("twin", "i32"), FIELD("twin", "u8"))),
                 WD_BAD_REQUEST, "twin");
}

Test(type, an_unknown_type_gets_a_hint) {
    assert_fails(try_register("Size", .type = "Vec3"), WD_NOT_FOUND, "did you mean Vec2?");
}

Test(type, malformed_type_text_is_refused) {
    const char *texts[] = {
        "", "[]", "i32[", "i32[0]", "i32[-1]", "i32[2]x", "u8[99999999999999999999]"};
    for (size_t i = 0; i < WD_COUNT(texts); i++) {
        cr_assert_not(try_register("Odd", .type = texts[i]), "%s", texts[i]);
    }
    cr_assert_not(try_define("i32", FIELDS(FIELD("a", "u8"))));
    cr_assert_eq(wd_component_find(world, "Odd"), 0);
}

Test(type, a_type_cannot_hold_itself) {
    assert_ok(try_define("Line", FIELDS(FIELD("from", "Vec2"))));
    cr_assert_not(
        try_define("Vec2", FIELDS(FIELD("x", "f32"), FIELD("y", "f32"), FIELD("line", "Line"))));
    cr_assert_eq(wd_type_size_bytes(wd_component_type(world, position)), sizeof(vec2));
}

Test(type, unregistering_waits_for_the_last_holder) {
    wd_entity entity = create({health, NULL}, {red, NULL});
    assert_fails(wd_component_unregister(world, health, &error), WD_CONFLICT, "Health");
    assert_fails(wd_component_unregister(world, red, &error), WD_CONFLICT, "Red");
    unset(entity, health, red);
    assert_ok(wd_component_unregister(world, health, &error));
    assert_ok(wd_component_unregister(world, red, &error));
    cr_assert_eq(wd_component_find(world, "Health"), 0);
    assert_fails(try_set(entity, {health, NULL}), WD_NO_SUCH_COMPONENT, "");
}

Test(type, a_name_registered_again_may_have_another_type) {
    destroy(create({health, NULL}));
    assert_ok(wd_component_unregister(world, health, &error));
    wd_component wide = component("Health", "f64[4]");
    wd_entity entity = create({wide, (double[]){1, 2, 3, 4}});
    cr_assert_eq(((const double *)wd_entity_get(world, entity, wide))[3], 4);
}

Test(type, a_unique_component_has_one_holder_at_a_time) {
    const char *types[] = {"i32", "Tag"};
    for (size_t i = 0; i < WD_COUNT(types); i++) {
        wd_component crown =
            must(try_register(i ? "Crown2" : "Crown1", .type = types[i], .unique = true));
        assert_fails(wd_entity_create_many(world, WD_VALUES({crown, NULL}), 2, NULL, &error),
                     WD_CONFLICT, "Crown");
        wd_entity king = create({crown, NULL}), heir = create_empty();
        set(king, {crown, NULL});
        assert_fails(try_set(heir, {crown, NULL}), WD_CONFLICT, "Crown");
        assert_fails(try_create({crown, NULL}), WD_CONFLICT, "Crown");
        destroy(king);
        set(heir, {crown, NULL});
    }
}

Test(type, the_schema_cannot_change_while_iterating) {
    wd_iter *iter = wd_iter_begin(query_of(health));
    assert_fails(try_register("Mana", .type = "i32"), WD_CONFLICT, "");
    assert_ok(wd_iter_end(iter, &error));
    component("Mana", "i32");
}
