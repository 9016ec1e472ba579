#include "support.h"
#include "worldd/visitor.h"

WORLD_SUITE(visitor);

/* Each callback appends its letter. */
static const char letters[] = "uscCn-";
static char calls[16];
static wd_visit last;

#define CALLBACK(name, letter)                                                                     \
    static void name(const wd_visit *visit) {                                                      \
        calls[strlen(calls)] = letter;                                                             \
        last = *visit;                                                                             \
    }
CALLBACK(on_unmanaged, 'u')
CALLBACK(on_struct, 's')
CALLBACK(on_class_new, 'c')
CALLBACK(on_class, 'C')
CALLBACK(on_new, 'n')
CALLBACK(on_unconstrained, '-')

static wd_visitor visitor_with(unsigned callbacks) {
    return (wd_visitor){.on_unmanaged = callbacks & 1 ? on_unmanaged : NULL,
                        .on_struct = callbacks & 2 ? on_struct : NULL,
                        .on_class_new = callbacks & 4 ? on_class_new : NULL,
                        .on_class = callbacks & 8 ? on_class : NULL,
                        .on_new = callbacks & 16 ? on_new : NULL,
                        .on_unconstrained = callbacks & 32 ? on_unconstrained : NULL};
}

enum { EVERY_CALLBACK = 63 };

/* With every subset of callbacks, the first in `row` runs; for hooks, only the row's first. */
static void assert_route(wd_component visited, wd_route route, const char *row) {
    for (unsigned variant = 0; variant < 2 * (EVERY_CALLBACK + 1); variant++) {
        wd_visitor visitor = visitor_with(variant / 2);
        visitor.hooks = variant % 2;
        char expected[2] = "";
        for (size_t i = visitor.hooks ? 1 : strlen(row); i-- > 0;) {
            if (variant / 2 >> (strchr(letters, row[i]) - letters) & 1) {
                expected[0] = row[i];
            }
        }
        memset(calls, 0, sizeof calls);
        check(wd_component_try_visit(world, visited, &visitor) == (visitor.hooks || expected[0]));
        check(strcmp(calls, expected) == 0);
    }
    cr_assert_eq(last.route, route);
}

Test(visitor, fixed_sizes_and_tags_are_unmanaged) {
    assert_route(position, WD_ROUTE_UNMANAGED, "usn-");
    assert_route(red, WD_ROUTE_UNMANAGED, "usn-");
}

Test(visitor, a_type_that_owns_memory_is_a_struct) {
    assert_ok(try_define("Note", FIELDS(FIELD("body", "any"))));
    assert_route(component("Note", "Note"), WD_ROUTE_STRUCT, "sn-");
    assert_route(title, WD_ROUTE_STRUCT, "sn-");
}

Test(visitor, any_with_a_default_is_class_new) {
    wd_blob *five = wd_blob_make(world, "\x05", 1);
    assert_route(must(try_register("Data", .type = "any", .default_value = &five)),
                 WD_ROUTE_CLASS_NEW, "cCn-");
    wd_blob_release(five);
}

Test(visitor, any_and_objects_without_one_are_classes) {
    assert_route(component("Data", "any"), WD_ROUTE_CLASS, "C-");
    assert_route(component("Handle", "object"), WD_ROUTE_CLASS, "C-");
}

Test(visitor, a_weaker_route_may_be_asked_for) {
    assert_route(must(try_register("A", .type = "i32", .route = WD_ROUTE_NEW)), WD_ROUTE_NEW, "n-");
    assert_route(must(try_register("B", .type = "i32", .route = WD_ROUTE_UNCONSTRAINED)),
                 WD_ROUTE_UNCONSTRAINED, "-");
}

Test(visitor, a_route_outside_the_types_row_is_refused) {
    assert_fails(try_register("A", .type = "string", .route = WD_ROUTE_UNMANAGED), WD_BAD_REQUEST,
                 "unmanaged");
    assert_fails(try_register("A", .type = "any", .route = WD_ROUTE_NEW), WD_BAD_REQUEST, "new");
}

Test(visitor, a_callback_is_told_what_it_visits) {
    wd_visitor visitor = {.context = calls, .on_unconstrained = on_unconstrained};
    wd_component_visit(world, velocity, &visitor);
    cr_assert(last.world == world && last.component == velocity && last.context == calls);
    cr_assert(last.type == wd_component_type(world, velocity) && last.methods == NULL);
}

Test(visitor, an_invalid_id_or_a_null_visitor_does_nothing) {
    wd_visitor visitor = visitor_with(EVERY_CALLBACK);
    assert_ok(wd_component_unregister(world, blue, &error));
    const wd_component invalid[] = {0, blue, 999, UINT32_MAX};
    for (size_t i = 0; i < WD_COUNT(invalid); i++) {
        cr_assert_not(wd_component_try_visit(world, invalid[i], &visitor));
        wd_component_visit(world, invalid[i], &visitor);
    }
    cr_assert_not(wd_component_try_visit(world, health, NULL));
    wd_component_visit(world, health, NULL);
    wd_component_visit(world, title, &(wd_visitor){.on_unmanaged = on_unmanaged});
    cr_assert_str_eq(calls, "");
}

Test(visitor, a_binding_covers_registrations_made_before_and_after_and_no_other_type) {
    wd_visitor visitor = {.interface = "Printable", .on_unconstrained = on_unconstrained};
    assert_ok(wd_type_bind(world, "Vec2", "Printable", letters, &error));
    assert_ok(wd_type_bind(world, "i32", "Other", calls, &error));
    cr_assert(wd_component_try_visit(world, position, &visitor));
    cr_assert(wd_component_try_visit(world, component("Size", "Vec2"), &visitor));
    cr_assert_eq(last.methods, letters);
    cr_assert_not(wd_component_try_visit(world, health, &visitor));
    cr_assert_str_eq(calls, "--");
}

Test(visitor, a_type_is_bound_once) {
    assert_ok(wd_type_bind(world, "Vec2", "Printable", letters, &error));
    assert_fails(wd_type_bind(world, "Vec2", "Printable", calls, &error), WD_CONFLICT, "Printable");
}

typedef struct damageable {
    void (*apply_damage)(void *value, int amount);
} damageable;

static void damage_enemy(void *value, int amount) {
    *(int32_t *)value -= amount;
}

static void damage_building(void *value, int amount) {
    *(double *)value -= amount;
}

static void build_handler(const wd_visit *visit) {
    const damageable **handlers = visit->context;
    cr_assert_null(handlers[visit->component]);
    handlers[visit->component] = visit->methods;
}

static bool damage(const damageable **handlers, wd_entity target, const char *name, int amount) {
    wd_component chosen = wd_component_find(world, name);
    void *value = handlers[chosen] ? wd_entity_ref(world, target, chosen) : NULL;
    if (value) {
        handlers[chosen]->apply_damage(value, amount);
    }
    return value != NULL;
}

Test(visitor, damage_reaches_a_component_chosen_at_run_time) {
    static const damageable for_enemies = {damage_enemy}, for_buildings = {damage_building};
    assert_ok(try_define("EnemyHealth", FIELDS(FIELD("value", "i32"))));
    assert_ok(try_define("BuildingDurability", FIELDS(FIELD("value", "f64"))));
    assert_ok(wd_type_bind(world, "EnemyHealth", "Damageable", &for_enemies, &error));
    assert_ok(wd_type_bind(world, "BuildingDurability", "Damageable", &for_buildings, &error));
    wd_component life = component("EnemyHealth", "EnemyHealth");
    wd_component durability = component("BuildingDurability", "BuildingDurability");
    wd_entity enemy = create({life, I32(100)}, {health, NULL});
    wd_entity building = create({durability, &(double){100}});

    const damageable *handlers[32] = {0};
    wd_visitor builder = {"Damageable", .context = handlers, .on_unconstrained = build_handler};
    for (wd_component id = 0; id < WD_COUNT(handlers); id++) {
        cr_assert_eq(wd_component_try_visit(world, id, &builder), id == life || id == durability);
    }

    cr_assert(damage(handlers, enemy, "EnemyHealth", 25));
    cr_assert(damage(handlers, building, "BuildingDurability", 25));
    cr_assert_not(damage(handlers, building, "EnemyHealth", 25));
    cr_assert_not(damage(handlers, enemy, "Health", 25));
    cr_assert_eq(*(int32_t *)field_of(enemy, life, "value"), 75);
    cr_assert_eq(*(double *)field_of(building, durability, "value"), 75);
}
