/* `add`, `set` and `remove` remember their last step. Whatever happens between two of them, the
 * second must do as if it were the first. */
#include "support.h"
#include "world/entity.h"

WORLD_SUITE(steps);

/* Entities of one table, the first few of which have gained `component` by the short cut. */
static const wd_entity *after_a_run_of(wd_component component) {
    const wd_entity *all = populate();
    for (size_t i = 0; i < 3; i++) {
        add(all[i], {component, NULL});
    }
    return all;
}

Test(steps, a_dead_entity_is_refused_even_when_its_slot_has_a_new_one) {
    wd_entity keeper = create({health, NULL}, {blue, NULL}), dead = create({health, NULL});
    destroy(dead);
    for (int i = 0; i < 5000; i++) {
        wd_entity heir = create({health, NULL});
        add(i % 2 ? heir : keeper, {blue, NULL});
        check(!wd_entity_remove(world, dead, &blue, 1, &error) && error.code == WD_NO_SUCH_ENTITY);
        check(has(heir, blue) == i % 2);
        destroy(heir);
    }
}

Test(steps, an_entity_of_another_table_takes_its_own) {
    wd_entity other = create({velocity, VEC2(1, 2)});
    after_a_run_of(position);
    add(other, {position, VEC2(3, 4)});
    cr_assert(has(other, velocity, position) && !has(other, health));
    cr_assert_eq(position_of(other).y, 4);
    wd_world_validate(world);
}

Test(steps, reach_the_same_entity_after_the_world_has_grown) {
    for (wd_entity first_id = 8; first_id <= 8192; first_id *= 2) {
        replace_world((wd_world_def){0});
        wd_world_skip_ids(world, first_id);
        wd_entity first = create({health, NULL}, {blue, NULL});
        add(first, {blue, NULL});
        assert_ok(wd_entity_create_many(world, WD_VALUES({health, NULL}), first_id, NULL, &error));
        unset(first, blue);
        cr_assert_not(has(first, blue));
    }
}

Test(steps, survive_their_table_gaining_tags) {
    const wd_entity *all = after_a_run_of(blue);
    wd_component tags[40];
    for (size_t i = 0; i < WD_COUNT(tags); i++) {
        tags[i] = component((char[]){'T', (char)('A' + i / 20), (char)('a' + i % 20), 0},
                            wd_type_name(wd_component_type(world, blue)));
    }
    for (size_t i = 0; i < WD_COUNT(tags); i++) {
        add(all[10 + i], {blue, NULL});
        create({health, NULL}, {tags[i], NULL});
    }
    cr_assert_eq(wd_world_holders(world, blue), 3 + WD_COUNT(tags));
    wd_world_validate(world);
}

Test(steps, survive_the_reclaiming_of_a_bitset_or_a_table) {
    wd_entity entity = create({health, I32(5)});
    for (int i = 0; i < 6; i++) {
        wd_component toggled = i < 3 ? blue : position;
        for (int again = 0; again < 3; again++) {
            add(entity, {toggled, NULL});
            cr_assert(has(entity, toggled));
            unset(entity, toggled);
        }
        wd_world_tidy(world);
        wd_world_validate(world);
    }
    cr_assert_eq(health_of(entity), 5);
}

Test(steps, obey_a_component_that_has_become_unique) {
    wd_entity one = create({health, NULL}), two = create({health, NULL});
    add(one, {blue, NULL});
    add(one, {blue, NULL});
    assert_ok(try_register("Blue", wd_type_name(wd_component_type(world, blue)), .unique = true));
    assert_fails(wd_entity_add(world, two, WD_VALUES({blue, NULL}), &error), WD_CONFLICT, "unique");
}

Test(steps, wait_for_an_iteration_to_end) {
    const wd_entity *all = after_a_run_of(blue);
    wd_iter *iter = wd_iter_begin(query_of(health));
    add(all[3], {blue, NULL});
    cr_assert_not(has(all[3], blue));
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(has(all[3], blue));
}
