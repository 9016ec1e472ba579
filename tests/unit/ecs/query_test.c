#include <stdio.h>

#include "base/ids.h"
#include "support.h"

WORLD_SUITE(query);

static wd_component numbered(const char *prefix, size_t number, const char *type) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%zu", prefix, number);
    return component(name, type);
}

/* An entity for each subset of the components; a bit of its index stands for each. */
static wd_ids every_subset(const wd_component *components, size_t count) {
    wd_ids made = {0};
    for (size_t subset = 0; subset < (size_t)1 << count; subset++) {
        wd_value values[16];
        size_t held = 0;
        for (size_t i = 0; i < count; i++) {
            values[held] = (wd_value){components[i], NULL};
            held += subset >> i & 1;
        }
        wd_vector_push(&made, must(wd_entity_create(world, values, held, &error)));
    }
    return made;
}

static void assert_subsets(const wd_query *query, const wd_ids *subsets, size_t all, size_t any,
                           size_t none) {
    wd_ids expected = {0};
    assert_ok(query);
    for (size_t held = 0; held < subsets->count; held++) {
        bool matches = (held & all) == all && (!any || held & any) && !(held & none);
        check(wd_query_matches(query, subsets->items[held]) == matches);
        wd_ids_append(&expected, &subsets->items[held], matches);
    }
    cr_assert_eq(wd_query_count(query), expected.count);
    assert_yields(wd_iter_begin(query), expected.items, expected.count);
    wd_vector_free(&expected);
}

Test(query, finds_exactly_the_living_melee_recruits_also_after_being_extended) {
    const wd_component parts[] = {position,
                                  health,
                                  component("Weapon", "u8"),
                                  component("Recruitable", "Tag"),
                                  component("Melee", "Tag"),
                                  component("Goblin", "Tag"),
                                  component("Dwarf", "Tag"),
                                  component("Elf", "Tag"),
                                  component("KnockedOut", "Tag"),
                                  component("Defeated", "Tag"),
                                  component("Human", "Tag")};
    enum { ARMED = 0x1f, GOBLIN = 0x20, RACES = 0xe0, ELF = 0x80, OUT = 0x300, HUMAN = 0x400 };
    wd_ids units = every_subset(parts, WD_COUNT(parts));
    wd_query *recruits =
        wd_query_all(wd_query_create(world),
                     WD_TERMS({.name = "Position"}, {.name = "Health"}, {.name = "Weapon"},
                              {.name = "Recruitable"}, {.name = "Melee"}),
                     &error);
    recruits = wd_query_any(
        recruits, WD_TERMS({.name = "Goblin"}, {.name = "Dwarf"}, {.name = "Elf"}), &error);
    recruits =
        wd_query_none(recruits, WD_TERMS({.name = "KnockedOut"}, {.name = "Defeated"}), &error);
    assert_subsets(recruits, &units, ARMED, RACES, OUT);
    cr_assert_eq(wd_query_count(recruits), 14);

    assert_subsets(wd_query_all(recruits, WD_TERMS({.name = "Goblin"}), &error), &units,
                   ARMED | GOBLIN, RACES, OUT);
    assert_subsets(wd_query_any(recruits, WD_TERMS({.name = "Human"}), &error), &units, ARMED,
                   RACES | HUMAN, OUT);
    assert_subsets(wd_query_none(recruits, WD_TERMS({.name = "Elf"}), &error), &units, ARMED, RACES,
                   OUT | ELF);
    assert_subsets(recruits, &units, ARMED, RACES, OUT);
    wd_vector_free(&units);
}

Test(query, every_mix_of_components_and_tags_in_all_any_and_none) {
    const wd_component parts[] = {position, health, red, blue};
    wd_ids subsets = every_subset(parts, WD_COUNT(parts));
    wd_query *(*const builders[])(const wd_query *, const wd_term *, size_t,
                                  wd_error *) = {wd_query_all, wd_query_any, wd_query_none};
    for (size_t roles = 0; roles < 256; roles++) {
        size_t sets[4] = {0};
        wd_query *query = wd_query_create(world);
        for (size_t i = 0; i < WD_COUNT(parts); i++) {
            size_t role = roles >> 2 * i & 3;
            sets[role] |= (size_t)1 << i;
            query = role < 3 ? builders[role](query, WD_TERMS({.id = parts[i]}), &error) : query;
        }
        assert_subsets(query, &subsets, sets[0], sets[1], sets[2]);
    }
    wd_vector_free(&subsets);
}

Test(query, each_of_fifteen_terms_counts) {
    wd_term terms[15];
    wd_value values[15];
    for (size_t i = 0; i < 15; i++) {
        values[i] = (wd_value){numbered("Part", i, i % 2 ? "Tag" : "i32"), NULL};
        terms[i] = (wd_term){.id = values[i].component};
    }
    wd_entity whole = must(wd_entity_create(world, values, 15, &error)), bare = create_empty();
    for (size_t i = 0; i < 15; i++) {
        unset(must(wd_entity_create(world, values, 15, &error)), values[i].component);
        create(values[i]);
    }
    wd_query *everything = wd_query_create(world);
    assert_yields(wd_iter_begin(wd_query_all(everything, terms, 15, &error)), ENTITIES(whole));
    assert_yields(wd_iter_begin(wd_query_none(everything, terms, 15, &error)), ENTITIES(bare));
    cr_assert_eq(wd_query_count(wd_query_any(everything, terms, 15, &error)), 31);
}

Test(query, terms_mix_names_ids_and_types_and_a_type_means_its_first_registration) {
    wd_entity match = create({position, NULL}, {health, NULL}, {blue, NULL});
    create({velocity, NULL}, {health, NULL}, {blue, NULL});
    wd_query *query =
        wd_query_all(wd_query_create(world),
                     WD_TERMS({.type = "Vec2"}, {.id = health}, {.name = "Blue"}), &error);
    assert_yields(wd_iter_begin(query), ENTITIES(match));
}

Test(query, without_terms_it_matches_every_entity) {
    wd_entity bare = create_empty(), other = create({health, NULL});
    wd_query *query = wd_query_any(wd_query_create(world), NULL, 0, &error);
    assert_yields(wd_iter_begin(query), ENTITIES(bare, other));
}

Test(query, a_contradiction_matches_nothing) {
    populate();
    cr_assert_eq(wd_query_count(wd_query_none(query_of(red), WD_TERMS({.id = red}), &error)), 0);
}

Test(query, is_reused_as_new_tables_appear) {
    wd_query *query = query_of(health);
    assert_yields(wd_iter_begin(query), NOTHING);
    wd_entity entity = create({health, NULL}, {component("Late", "u8"), NULL});
    assert_yields(wd_iter_begin(query), ENTITIES(entity));
    destroy(entity);
    wd_world_tidy(world);
    create({position, NULL});
    assert_yields(wd_iter_begin(query), NOTHING);
    cr_assert_not(wd_query_matches(query, entity));
}

Test(query, outlives_the_one_it_was_built_from) {
    wd_entity match = create({health, NULL}, {red, NULL});
    create({red, NULL});
    wd_query *base = query_of(health), *built = wd_query_all(base, WD_TERMS({.id = red}), &error);
    wd_query_destroy(base);
    assert_yields(wd_iter_begin(built), ENTITIES(match));
}

Test(query, one_over_an_unregistered_component_matches_nothing) {
    wd_query *query = query_of(health);
    assert_ok(wd_component_unregister(world, health, &error));
    create({component("Other", "i32"), NULL});
    assert_yields(wd_iter_begin(query), NOTHING);
}

Test(query, a_chain_reports_its_first_error) {
    assert_fails(
        wd_query_none(wd_query_all(wd_query_create(world), WD_TERMS({.name = "Helth"}), &error),
                      WD_TERMS({.id = 999}), &error),
        WD_NO_SUCH_COMPONENT, "did you mean Health?");
}

Test(query, an_unknown_id_or_type_is_refused) {
    wd_query *query = wd_query_create(world);
    assert_fails(wd_query_any(query, WD_TERMS({.id = 999}), &error), WD_NO_SUCH_COMPONENT, "999");
    assert_fails(wd_query_all(query, WD_TERMS({.type = "u8"}), &error), WD_NO_SUCH_COMPONENT, "u8");
}
