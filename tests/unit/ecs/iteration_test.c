#include "support.h"
#include "world/entity.h"

WORLD_SUITE(iteration);

Test(iteration, hands_out_columns_and_masks) {
    const wd_entity *entities = populate();
    size_t seen = 0;
    wd_iter *iter = wd_iter_begin(query_of(red));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        cr_assert_null(wd_iter_read(iter, position));
        cr_assert_null(wd_iter_write(iter, position));
        cr_assert_not(batch->dense);
        int32_t *values = wd_iter_write(iter, health);
        WD_EACH_ROW (row, batch) {
            check(entities[values[row]] == batch->entities[row]);
            values[row] = -1;
            seen++;
        }
    }
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_eq(seen, (MANY + 2) / 3);
    for (int i = 0; i < MANY; i++) {
        check(health_of(entities[i]) == (i % 3 ? i : -1));
    }
}

Test(iteration, batches_are_dense_when_every_row_matches) {
    populate();
    size_t rows = 0;
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter)); rows += batch->count) {
        cr_assert(batch->dense && batch->count <= WD_BATCH_ROWS);
    }
    cr_assert_null(wd_iter_next(iter));
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_eq(rows, MANY);
}

/* Calls `change` on each of the entities with Health, and checks that each comes once. */
static const wd_entity *change_each(void (*change)(wd_entity entity, wd_entity opposite)) {
    const wd_entity *entities = populate();
    int visits[MANY] = {0};
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        const int32_t *indexes = wd_iter_read(iter, health);
        WD_EACH_ROW (row, batch) {
            change(batch->entities[row], entities[MANY - 1 - indexes[row]]);
            visits[indexes[row]]++;
        }
    }
    assert_ok(wd_iter_end(iter, &error));
    for (int i = 0; i < MANY; i++) {
        check(visits[i] == 1);
    }
    return entities;
}

static void destroy_both(wd_entity entity, wd_entity opposite) {
    destroy(entity);
    destroy(opposite);
}

Test(iteration, destroying_skips_nobody) {
    change_each(destroy_both);
    cr_assert_eq(wd_world_entity_count(world), 0);
}

static void move_on(wd_entity entity, wd_entity opposite) {
    add(entity, {position, NULL});
    add(opposite, {blue, NULL});
}

Test(iteration, moving_to_another_matching_table_repeats_nobody) {
    change_each(move_on);
    cr_assert(wd_world_holders(world, position) == MANY && wd_world_holders(world, blue) == MANY);
}

static void breed(wd_entity entity, wd_entity opposite) {
    (void)opposite;
    attach(create({health, I32(0)}), entity, NULL);
}

Test(iteration, the_newly_created_are_not_visited) {
    const wd_entity *entities = change_each(breed);
    cr_assert_eq(wd_world_holders(world, health), (size_t)MANY * 2);
    cr_assert_eq(wd_entity_children(world, entities[7], NULL, 0), 1);
}

Test(iteration, changes_wait_for_the_outermost_end) {
    wd_entity entity = create({health, NULL});
    wd_iter *outer = wd_iter_begin(query_of(health)), *inner = wd_iter_begin(query_of(health));
    wd_entity made = create({health, I32(3)});
    add(entity, {red, NULL});
    assert_ok(wd_iter_end(inner, &error));
    cr_assert(wd_world_iterating(world) && wd_entity_exists(world, made));
    cr_assert(!wd_entity_alive(world, made) && !has(entity, red));
    assert_ok(wd_iter_end(outer, &error));
    cr_assert(health_of(made) == 3 && has(entity, red) && !wd_world_iterating(world));
}

Test(iteration, a_value_is_written_at_once) {
    wd_entity entity = create({health, NULL});
    wd_iter *iter = wd_iter_begin(query_of(health));
    set(entity, {health, I32(1)});
    cr_assert(health_of(entity) == 1 && !wd_entity_queued(world, entity));
    assert_ok(wd_iter_end(iter, &error));
}

Test(iteration, queued_changes_keep_their_order) {
    wd_entity a = create({health, I32(1)}), b = create_empty();
    wd_iter *iter = wd_iter_begin(query_of(health));
    unset(a, health);
    set(a, {health, I32(5)});
    set(b, {health, I32(5)}, {red, NULL});
    unset(b, health, red);
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_eq(health_of(a), 5);
    cr_assert(!has(b, health) && !has(b, red));
}

Test(iteration, a_change_to_one_that_has_died_by_its_turn_is_dropped) {
    wd_entity target = create({health, NULL});
    wd_iter *iter = wd_iter_begin(query_of(health));
    destroy(target);
    set_title(target, "poisoned");
    wd_entity later = create_empty();
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(wd_entity_alive(world, later) && wd_world_holders(world, title) == 0);
}

Test(iteration, a_bad_call_is_refused_when_it_is_made) {
    wd_entity entity = create_empty();
    wd_iter *iter = wd_iter_begin(query_of(health));
    assert_fails(try_set(entity, {red, NULL}, {999, NULL}), WD_NO_SUCH_COMPONENT, "999");
    assert_fails(try_set(entity + 1, {red, NULL}), WD_NO_SUCH_ENTITY, "");
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_not(has(entity, red));
}

Test(iteration, if_one_queued_change_fails_none_is_applied) {
    wd_component crown = must(try_register("Crown", .type = "Tag", .unique = true));
    wd_entity first = create_empty(), second = create_empty();
    wd_iter *iter = wd_iter_begin(query_of(health));
    add(first, {crown, NULL});
    wd_entity made = create_empty();
    add(second, {crown, NULL});
    assert_fails(wd_iter_end(iter, &error), WD_CONFLICT, "Crown");
    cr_assert(!has(first, crown) && !wd_entity_exists(world, made));
}

Test(iteration, may_end_early_and_keeps_its_writes) {
    const wd_entity *entities = populate();
    wd_iter *iter = wd_iter_begin(query_of(health));
    wd_entity first = wd_iter_next(iter)->entities[0];
    *(int32_t *)wd_iter_write(iter, health) = -1;
    destroy(entities[5]);
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(health_of(first) == -1 && !wd_entity_alive(world, entities[5]));
}
