#include "support.h"
#include "world/entity.h"
#include "world/undo.h"

WORLD_SUITE(undo);

Test(undo, puts_back_values_set_or_written_through_a_reference) {
    wd_entity entity = create({health, I32(1)}, {position, VEC2(1, 2)});
    set_title(entity, "before");
    wd_world_begin(world);
    set(entity, {health, I32(2)});
    set(entity, {health, I32(3)});
    set_title(entity, "after");
    ((vec2 *)wd_entity_ref(world, entity, position))->x = 9;
    wd_world_undo(world);
    cr_assert(health_of(entity) == 1 && position_of(entity).x == 1);
    cr_assert_str_eq(title_of(entity), "before");
}

Test(undo, puts_back_components_and_tags) {
    wd_entity entity = create({health, I32(1)}, {red, NULL});
    wd_world_begin(world);
    unset(entity, health, red);
    add(entity, {position, NULL}, {blue, NULL});
    wd_world_undo(world);
    cr_assert(health_of(entity) == 1 && has(entity, red));
    cr_assert_eq(wd_entity_type(world, entity, NULL, 0), 2);
}

Test(undo, revives_the_destroyed_under_their_own_ids) {
    const wd_entity *entities = populate();
    wd_world_begin(world);
    for (int i = 0; i < MANY; i++) {
        destroy(entities[i * 7 % MANY]);
    }
    wd_world_undo(world);
    for (int i = 0; i < MANY; i++) {
        check(health_of(entities[i]) == i && has(entities[i], red) == (i % 3 == 0));
    }
}

Test(undo, leaves_rows_in_their_old_order) {
    const wd_entity *entities = populate();
    wd_world_begin(world);
    destroy(entities[3]);
    add(entities[1], {position, NULL});
    wd_world_undo(world);
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter)); entities += batch->count) {
        cr_assert_arr_eq(batch->entities, entities, batch->count * sizeof *entities);
    }
    assert_ok(wd_iter_end(iter, &error));
}

Test(undo, removes_the_created_and_does_not_reuse_their_ids) {
    wd_world_begin(world);
    assert_ok(wd_entity_create_many(world, WD_VALUES({red, NULL}), MANY, NULL, &error));
    wd_entity undone = create({health, NULL});
    wd_world_undo(world);
    cr_assert_eq(wd_world_entity_count(world), 0);
    cr_assert_gt(create_empty(), undone);
}

static void negate_health(wd_iter *iter) {
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        int32_t *values = wd_iter_write(iter, health);
        WD_EACH_ROW (row, batch) {
            values[row] = -1 - values[row];
        }
    }
}

Test(undo, puts_back_columns_also_after_their_rows_have_moved) {
    const wd_entity *entities = populate();
    wd_world_begin(world);
    for (int pass = 0; pass < 3; pass++) {
        wd_iter *iter = wd_iter_begin(query_of(health));
        negate_health(iter);
        destroy(entities[pass]);
        assert_ok(wd_iter_end(iter, &error));
    }
    cr_assert_eq(health_of(entities[9]), -10);
    wd_world_undo(world);
    for (int i = 0; i < MANY; i++) {
        check(health_of(entities[i]) == i);
    }
}

Test(undo, an_inner_undo_keeps_the_outer_changes) {
    wd_entity entity = create({health, I32(1)});
    wd_world_begin(world);
    set(entity, {health, I32(2)});
    wd_world_begin(world);
    set(entity, {health, I32(3)});
    wd_world_undo(world);
    wd_world_commit(world);
    cr_assert_eq(health_of(entity), 2);
}

Test(undo, an_outer_undo_takes_back_an_inner_commit) {
    wd_entity entity = create({health, I32(1)});
    wd_world_begin(world);
    wd_world_begin(world);
    destroy(entity);
    wd_world_commit(world);
    wd_world_undo(world);
    cr_assert_eq(health_of(entity), 1);
}

Test(undo, ends_the_iterations_begun_since_and_drops_their_queue) {
    wd_entity entity = create({health, I32(1)});
    wd_world_begin(world);
    wd_iter *iter = wd_iter_begin(query_of(health));
    wd_iter_next(iter);
    *(int32_t *)wd_iter_write(iter, health) = 2;
    wd_iter_begin(query_of(red));
    destroy(entity);
    wd_world_undo(world);
    cr_assert_not(wd_world_iterating(world));
    assert_yields(wd_iter_begin(query_of(health)), ENTITIES(entity));
    cr_assert_eq(health_of(entity), 1);
}

Test(undo, inside_an_iteration_drops_only_its_own_part_of_the_queue) {
    wd_entity entity = create({health, I32(1)});
    wd_iter *iter = wd_iter_begin(query_of(health));
    add(entity, {red, NULL});
    wd_world_begin(world);
    add(entity, {blue, NULL});
    wd_entity undone = create_empty();
    wd_world_undo(world);
    cr_assert_not(wd_entity_exists(world, undone));
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(has(entity, red) && !has(entity, blue) && wd_world_entity_count(world) == 1);
}

Test(undo, puts_back_the_schema_and_the_values_that_it_migrated) {
    wd_entity entity = create({health, I32(7)});
    wd_world_begin(world);
    set(entity, {component("Mana", "u8"), NULL});
    component("Health", "f64");
    set(entity, {health, &(double){0.5}});
    assert_ok(wd_component_unregister(world, blue, &error));
    wd_world_undo(world);
    cr_assert(wd_component_find(world, "Mana") == 0 && wd_component_find(world, "Blue") == blue);
    cr_assert_str_eq(wd_type_name(wd_component_type(world, health)), "i32");
    cr_assert_eq(health_of(entity), 7);
}

Test(undo, covers_a_variable_of_the_owners) {
    int score = 1;
    wd_world_begin(world);
    for (; score < 4; score++) {
        wd_undo_keep(world, &score, sizeof score);
    }
    wd_world_undo(world);
    cr_assert_eq(score, 1);
}

static char outcomes[8];

static void note_outcome(void *saved, bool undone) {
    outcomes[strlen(outcomes)] = ((char *)saved)[undone];
}

Test(undo, a_callback_runs_once_when_its_change_is_final_or_undone) {
    wd_undo_push(world, note_outcome, (char[]){"aA"}, 2);
    wd_world_begin(world);
    wd_world_begin(world);
    wd_undo_push(world, note_outcome, (char[]){"bB"}, 2);
    wd_world_commit(world);
    wd_world_begin(world);
    wd_undo_push(world, note_outcome, (char[]){"cC"}, 2);
    wd_undo_push(world, note_outcome, (char[]){"dD"}, 2);
    wd_world_undo(world);
    cr_assert_str_eq(outcomes, "aDC");
    wd_world_commit(world);
    cr_assert_str_eq(outcomes, "aDCb");
}

Test(undo, puts_back_uniqueness) {
    wd_component crown = must(try_register("Crown", .type = "Tag", .unique = true));
    create({crown, NULL});
    wd_world_begin(world);
    component("Crown", "Tag");
    wd_world_undo(world);
    assert_fails(try_set(create_empty(), {crown, NULL}), WD_CONFLICT, "Crown");
}
