#include <stdio.h>

#include "support.h"

WORLD_SUITE(limits);

#define limit(name, value) replace_world((wd_world_def){.limits.name = (value)})

Test(limits, entities) {
    limit(world_entities, 3);
    wd_entity first = create_empty();
    assert_fails(wd_entity_create_many(world, NULL, 0, 3, NULL, &error), WD_OVERLOADED,
                 "world_entities");
    assert_fails(wd_entity_create_many(world, NULL, 0, SIZE_MAX, NULL, &error), WD_OVERLOADED,
                 "world_entities");
    assert_ok(wd_entity_create_many(world, NULL, 0, 2, NULL, &error));
    assert_fails(try_create({health, NULL}), WD_OVERLOADED, "world_entities");
    destroy(first);
    create_empty();
}

Test(limits, queued_entities_count_too) {
    limit(world_entities, 3);
    wd_iter *iter = wd_iter_begin(query_of(health));
    assert_ok(wd_entity_create_many(world, NULL, 0, 3, NULL, &error));
    assert_fails(try_create({health, NULL}), WD_OVERLOADED, "world_entities");
    assert_ok(wd_iter_end(iter, &error));
}

Test(limits, memory_in_tables) {
    limit(world_bytes, 1 << 20);
    wd_component page = component("Page", "u8[4096]");
    assert_fails(wd_entity_create_many(world, WD_VALUES({page, NULL}), 1000, NULL, &error),
                 WD_OVERLOADED, "world_bytes");
    cr_assert_eq(wd_world_entity_count(world), 0);
    while (try_create({page, NULL})) {
        check(wd_world_entity_count(world) <= 256);
    }
    cr_assert(error.code == WD_OVERLOADED && wd_world_entity_count(world) >= 64);
}

Test(limits, memory_in_strings) {
    limit(world_bytes, 1 << 20);
    static char text[1 << 16];
    bool taken = true;
    for (int i = 0; taken; i++) {
        check(i <= 17);
        wd_blob *blob = wd_blob_make(world, text, sizeof text);
        taken = try_create({title, &blob});
        wd_blob_release(blob);
    }
    cr_assert(error.code == WD_OVERLOADED && strstr(error.message, "world_bytes"));
}

Test(limits, memory_comes_back) {
    size_t before = wd_world_bytes(world);
    static wd_entity made[100000];
    assert_ok(
        wd_entity_create_many(world, WD_VALUES({position, NULL}), WD_COUNT(made), made, &error));
    size_t grown = wd_world_bytes(world) - before;
    cr_assert_geq(grown, WD_COUNT(made) * sizeof(vec2));
    for (size_t i = 0; i < WD_COUNT(made); i++) {
        destroy(made[i]);
    }
    wd_world_tidy(world);
    cr_assert_lt(wd_world_bytes(world), before + grown / 2);
}

/* Makes things with new names until one is refused, and returns how many were not. */
static int count_until_refused(bool types) {
    for (int made = 0;; made++) {
        char name[16];
        (void)snprintf(name, sizeof name, "N%d", made);
        if (types ? !try_define(name) : !try_register(name, .type = "Tag")) {
            return made;
        }
        check(made < 5000);
    }
}

Test(limits, types) {
    limit(schema_types, 10);
    cr_assert_eq(count_until_refused(true), 8);
    cr_assert(error.code == WD_OVERLOADED && strstr(error.message, "schema_types"));
    assert_ok(try_define("N0", FIELDS(FIELD("a", "u8"))));
}

Test(limits, components) {
    limit(schema_components, 10);
    cr_assert_eq(count_until_refused(false), 4);
    cr_assert(error.code == WD_OVERLOADED && strstr(error.message, "schema_components"));
    assert_ok(wd_component_unregister(world, red, &error));
    component("Green", "Tag");
}

Test(limits, components_of_an_entity_but_not_its_tags) {
    limit(entity_components, 2);
    wd_entity entity = create({position, NULL}, {health, I32(1)}, {red, NULL}, {blue, NULL});
    assert_fails(try_set(entity, {health, I32(2)}, {velocity, NULL}), WD_TOO_LARGE,
                 "entity_components");
    cr_assert_eq(health_of(entity), 1);
}

Test(limits, fields) {
    limit(type_fields, 2);
    assert_fails(try_define("Vec3", FIELDS(FIELD("x", "u8"), FIELD("y", "u8"), FIELD("z", "u8"))),
                 WD_TOO_LARGE, "type_fields");
}

Test(limits, the_size_of_a_value) {
    wd_component largest = component("Largest", "u8[65536]");
    cr_assert(wd_entity_get(world, create({largest, NULL}), largest));
    assert_fails(try_register("Larger", .type = "u8[65537]"), WD_TOO_LARGE, "type_bytes");
    assert_fails(try_register("Square", .type = "u8[65536][65536]"), WD_TOO_LARGE, "type_bytes");
    assert_fails(try_define("Sum", FIELDS(FIELD("a", "u8[65536]"), FIELD("b", "u8"))), WD_TOO_LARGE,
                 "type_bytes");
}

Test(limits, a_migration_may_not_swell_another_type_past_it) {
    component("Path", "Vec2[8192]");
    assert_fails(try_define("Vec2", FIELDS(FIELD("x", "f64"), FIELD("y", "f64"))), WD_TOO_LARGE,
                 "type_bytes");
    cr_assert_eq(wd_type_size_bytes(wd_component_type(world, position)), sizeof(vec2));
}

Test(limits, the_depth_of_a_type) {
    limit(type_depth, 3);
    component("Deep", "Vec2[][]");
    assert_fails(try_register("Deeper", .type = "Vec2[][][]"), WD_TOO_LARGE, "depth");
}

Test(limits, archetypes_of_which_empty_ones_are_reclaimed) {
    limit(archetypes, 3);
    const wd_component parts[] = {position, velocity, health, title};
    wd_entity last = 0;
    size_t part = 0;
    for (wd_entity made; (made = try_create({parts[part], NULL})); part++) {
        check(part < 3);
        last = made;
    }
    cr_assert(error.code == WD_OVERLOADED && strstr(error.message, "archetypes"));
    destroy(last);
    create({parts[part], NULL});
}

Test(limits, names) {
    limit(name_bytes, 8);
    assert_fails(try_register("Ninechars", .type = "u8"), WD_TOO_LARGE, "name_bytes");
    wd_entity parent = create_empty(), child = create_empty();
    assert_fails(wd_entity_attach(world, child, parent, "ninechars", &error), WD_TOO_LARGE,
                 "name_bytes");
}

Test(limits, terms_over_a_whole_chain) {
    limit(query_terms, 3);
    wd_query *full = wd_query_any(query_of(health), WD_TERMS({.id = red}, {.id = blue}), &error);
    assert_ok(full);
    assert_fails(wd_query_none(full, WD_TERMS({.id = title}), &error), WD_TOO_LARGE, "query_terms");
}

Test(limits, may_be_lifted_and_put_back_over_a_larger_world) {
    limit(world_entities, 1);
    wd_world_lift_limits(world);
    const wd_entity *all = populate();
    wd_world_set_limits(world, &(wd_world_limits){.world_entities = 1});
    assert_fails(try_create({health, NULL}), WD_OVERLOADED, "world_entities");
    set(all[0], {position, NULL});
    destroy(all[1]);
}
