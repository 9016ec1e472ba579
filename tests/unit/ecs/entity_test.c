#include "support.h"
#include "world/entity.h"

WORLD_SUITE(entity);

Test(entity, is_created_with_or_without_values) {
    wd_entity bare = create_empty(), full = create({position, VEC2(1, 2)}, {health, NULL});
    cr_assert(bare && bare != full && wd_entity_alive(world, bare));
    cr_assert_eq(wd_entity_type(world, bare, NULL, 0), 0);
    cr_assert(position_of(full).y == 2 && health_of(full) == 100);
    cr_assert_eq(wd_world_entity_count(world), 2);
}

Test(entity, many_are_created_from_columns) {
    static vec2 places[MANY];
    static wd_entity made[MANY];
    for (int i = 0; i < MANY; i++) {
        places[i].x = (float)i;
    }
    wd_entity earlier = create({position, NULL}, {health, NULL});
    assert_ok(wd_entity_create_many(
        world, WD_VALUES({position, places}, {health, NULL}, {red, NULL}), MANY, made, &error));
    for (int i = 0; i < MANY; i++) {
        check(position_of(made[i]).x == (float)i && health_of(made[i]) == 100 && has(made[i], red));
    }
    cr_assert_not(has(earlier, red));
}

Test(entity, its_type_is_its_sorted_ids) {
    wd_component late = component("Late", "u8"), ids[4] = {0};
    wd_entity entity = create({late, NULL}, {red, NULL}, {position, NULL});
    cr_assert_eq(wd_entity_type(world, entity, ids, 2), 3);
    cr_assert_eq(ids[2], 0);
    cr_assert_eq(wd_entity_type(world, entity, ids, 4), 3);
    cr_assert_arr_eq(ids, ((wd_component[]){position, red, late, 0}), sizeof ids);
}

Test(entity, add_never_overwrites) {
    wd_entity entity = create({health, I32(5)});
    add(entity, {health, I32(6)}, {position, VEC2(1, 2)});
    cr_assert(health_of(entity) == 5 && position_of(entity).x == 1);
}

Test(entity, set_adds_and_overwrites) {
    wd_entity entity = create({health, I32(5)});
    set(entity, {health, I32(6)}, {position, VEC2(1, 2)});
    cr_assert(health_of(entity) == 6 && position_of(entity).x == 1);
}

Test(entity, a_patch_overwrites_only_its_bytes) {
    wd_entity entity = create({position, VEC2(1, 2)});
    const uint8_t only_y[8] = {0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff};
    assert_ok(wd_entity_patch(world, entity, position, VEC2(8, 9), only_y, &error));
    cr_assert(position_of(entity).x == 1 && position_of(entity).y == 9);
}

Test(entity, remove_skips_what_is_not_there_and_leaves_it_alive) {
    wd_entity entity = create({health, NULL}, {red, NULL});
    unset(entity, health, position, red, blue);
    cr_assert(wd_entity_alive(world, entity));
    cr_assert_eq(wd_entity_type(world, entity, NULL, 0), 0);
}

Test(entity, has_asks_for_all) {
    wd_entity entity = create({health, NULL}, {red, NULL});
    cr_assert(has(entity, health, red));
    cr_assert_not(has(entity, health, blue));
    cr_assert_not(has(entity, position, red));
    cr_assert_not(has(entity, 9999));
}

Test(entity, get_gives_null_only_for_what_is_missing) {
    wd_entity entity = create({red, NULL});
    cr_assert(wd_entity_get(world, entity, red));
    cr_assert_null(wd_entity_get(world, entity, blue));
    cr_assert_null(wd_entity_get(world, entity, health));
    cr_assert_null(wd_entity_get(world, entity, 0));
    cr_assert_null(wd_entity_get(world, entity, UINT32_MAX));
    cr_assert_null(wd_entity_ref(world, entity, health));
}

Test(entity, a_reference_is_live) {
    wd_entity entity = create({health, NULL});
    *(int32_t *)wd_entity_ref(world, entity, health) -= 1;
    cr_assert_eq(health_of(entity), 99);
}

Test(entity, the_dead_and_the_never_born_refuse_everything) {
    wd_entity dead = create({health, NULL});
    destroy(dead);
    const wd_entity absent[] = {dead, 0, dead + 1000, WD_HIGHEST_ENTITY, UINT64_MAX};
    for (size_t i = 0; i < WD_COUNT(absent); i++) {
        cr_assert_not(wd_entity_alive(world, absent[i]));
        cr_assert_not(wd_entity_has(world, absent[i], NULL, 0));
        cr_assert_null(wd_entity_get(world, absent[i], health));
        assert_fails(try_set(absent[i], {health, NULL}), WD_NO_SUCH_ENTITY, "");
        assert_fails(wd_entity_remove(world, absent[i], &red, 1, &error), WD_NO_SUCH_ENTITY, "");
        assert_fails(wd_entity_destroy(world, absent[i], &error), WD_NO_SUCH_ENTITY, "");
    }
}

Test(entity, an_id_never_names_a_second_entity) {
    wd_entity first = create({health, I32(1)}), keeper = create({health, I32(2)});
    destroy(first);
    for (int i = 0; i < 70000; i++) {
        wd_entity passing = create({health, NULL});
        check(passing > keeper && !wd_entity_alive(world, first));
        destroy(passing);
    }
    cr_assert_eq(health_of(keeper), 2);
}

Test(entity, an_id_stays_dead_when_generations_wrap) {
    wd_entity dead = create({health, I32(1)});
    destroy(dead);
    for (unsigned bit = 6; bit < 53; bit++) {
        wd_world_skip_ids(world, dead + (UINT64_C(1) << bit));
        wd_entity successor = create({health, I32(2)});
        check(successor == dead + (UINT64_C(1) << bit) && !wd_entity_alive(world, dead));
        check(health_of(successor) == 2 && !wd_entity_get(world, dead, health));
        destroy(successor);
    }
}

Test(entity, ids_run_out_below_two_to_the_53) {
    wd_entity low = create({health, I32(1)}), high = 0;
    wd_world_skip_ids(world, WD_HIGHEST_ENTITY - 20);
    for (wd_entity made; (made = try_create({health, I32(2)})); high = made) {
        check(made <= WD_HIGHEST_ENTITY);
    }
    cr_assert_eq(error.code, WD_OVERLOADED);
    cr_assert(health_of(low) == 1 && health_of(high) == 2);
}

Test(entity, no_id_is_above_the_ceiling) {
    wd_world_set_id_ceiling(world, wd_world_next_id(world) + 1);
    assert_fails(wd_entity_create_many(world, NULL, 0, 3, NULL, &error), WD_OVERLOADED, "");
    assert_ok(wd_entity_create_many(world, NULL, 0, 2, NULL, &error));
    assert_fails(try_create({health, NULL}), WD_OVERLOADED, "");
}

Test(entity, a_call_with_an_unknown_component_changes_nothing) {
    wd_entity entity = create({health, I32(5)});
    assert_fails(try_set(entity, {health, I32(6)}, {red, NULL}, {999, NULL}), WD_NO_SUCH_COMPONENT,
                 "999");
    assert_fails(wd_entity_remove(world, entity, WD_COMPONENTS(health, 999), &error),
                 WD_NO_SUCH_COMPONENT, "999");
    assert_fails(try_create({health, NULL}, {0, NULL}), WD_NO_SUCH_COMPONENT, "0");
    cr_assert(health_of(entity) == 5 && !has(entity, red));
    cr_assert_eq(wd_world_entity_count(world), 1);
}

Test(entity, a_tag_moves_no_row) {
    const wd_entity *entities = populate();
    const void *before = wd_entity_get(world, entities[1], health);
    size_t archetypes = wd_world_archetype_count(world);
    add(entities[1], {blue, NULL});
    cr_assert_eq(wd_entity_get(world, entities[1], health), before);
    unset(entities[1], blue);
    cr_assert_eq(wd_entity_get(world, entities[1], health), before);
    cr_assert_eq(wd_world_archetype_count(world), archetypes);
}

Test(entity, the_order_of_adding_makes_no_second_table) {
    create({position, NULL}, {health, NULL});
    size_t archetypes = wd_world_archetype_count(world);
    create({health, NULL}, {position, NULL});
    cr_assert_eq(wd_world_archetype_count(world), archetypes);
}

Test(entity, moving_and_destroying_rows_leaves_the_others_whole) {
    const wd_entity *entities = populate();
    for (int i = 0; i + 2 < MANY; i += 5) {
        destroy(entities[i]);
        unset(entities[i + 1], health);
        add(entities[i + 2], {position, NULL});
    }
    for (int i = 0; i < MANY / 5 * 5; i++) {
        check(wd_entity_alive(world, entities[i]) == (i % 5 != 0));
        check(i % 5 == 0 || has(entities[i], red) == (i % 3 == 0));
        check(i % 5 < 2 ? !has(entities[i], health) : health_of(entities[i]) == i);
    }
}

Test(entity, a_reused_row_has_no_old_tag) {
    destroy(create({health, NULL}, {red, NULL}));
    cr_assert_not(has(create({health, NULL}), red));
}

Test(entity, a_new_one_may_copy_a_value_out_of_its_own_table) {
    wd_entity entity = create({health, I32(7)});
    for (int i = 0; i < MANY; i++) {
        entity = create({health, wd_entity_get(world, entity, health)});
    }
    cr_assert_eq(health_of(entity), 7);
}

Test(entity, a_gained_value_may_be_copied_from_the_row_that_moves) {
    wd_entity entity = create({velocity, VEC2(1, 2)});
    create({velocity, VEC2(8, 9)});
    set(entity, {position, wd_entity_get(world, entity, velocity)});
    cr_assert_eq(position_of(entity).y, 2);
}

Test(entity, holders_are_counted) {
    populate();
    cr_assert_eq(wd_world_holders(world, health), MANY);
    cr_assert_eq(wd_world_holders(world, red), (MANY + 2) / 3);
    cr_assert_eq(wd_world_holders(world, blue), 0);
}

Test(entity, of_a_component_given_twice_the_last_counts) {
    create({health, NULL}, {position, NULL});
    create({health, NULL}, {position, NULL});
    wd_entity entity = create({health, I32(1)}, {health, I32(2)});
    cr_assert(health_of(entity) == 2 && !has(entity, position));
}

Test(entity, getting_many_gives_what_getting_each_does) {
    const wd_entity *all = populate();
    destroy(all[7]);
    unset(all[8], health);
    add(all[9], {position, NULL});
    const wd_component asked[] = {health, position, red, 9999};
    const size_t counts[] = {0, 1, 20, MANY};
    for (size_t trial = 0; trial < WD_COUNT(asked) * WD_COUNT(counts); trial++) {
        wd_component component = asked[trial % WD_COUNT(asked)];
        size_t count = counts[trial / WD_COUNT(asked)];
        const void *values[MANY + 1];
        values[count] = values;
        wd_entity_get_many(world, all, count, component, values);
        for (size_t i = 0; i < count; i++) {
            check(values[i] == wd_entity_get(world, all[i], component));
        }
        check(values[count] == values);
    }
}
