#include <math.h>

#include "base/ids.h"
#include "support.h"
#include "world/changes.h"

WORLD_SUITE(changes);

static void collect(void *ids, const wd_batch *rows, const void *column) {
    WD_EACH_ROW (row, rows) {
        check(((const int32_t *)column)[row] == health_of(rows->entities[row]));
        wd_ids_append(ids, &rows->entities[row], 1);
    }
}

/* Each way of asking must name exactly these, which are in the order of their ids. */
static void assert_changed(wd_mark since, const wd_entity *expected, size_t count) {
    wd_ids found[3] = {0};
    wd_changes_values(world, health, since, collect, &found[0]);
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        wd_batch changed = *batch;
        if (wd_iter_changed(iter, health, since, changed.mask)) {
            collect(&found[1], &changed, wd_iter_read(iter, health));
        }
        WD_EACH_ROW (row, batch) {
            wd_entity entity = batch->entities[row];
            wd_ids_append(&found[2], &entity, wd_entity_changed(world, entity, health, since));
        }
    }
    assert_ok(wd_iter_end(iter, &error));
    for (size_t way = 0; way < WD_COUNT(found); way++) {
        cr_assert_eq(found[way].count, count, "way %zu found %zu", way, found[way].count);
        wd_ids_sort(&found[way]);
        check(!count || memcmp(found[way].items, expected, count * sizeof *expected) == 0);
        wd_vector_free(&found[way]);
    }
}

static bool reshaped(wd_cursor since, wd_entity entity) {
    const wd_entity *entities;
    size_t count;
    check(wd_changes_reshaped(world, since, &entities, &count));
    while (count && entities[count - 1] != entity) {
        count--;
    }
    return count > 0;
}

/* Writes every value of Health, and changes only that of `chosen`. */
static void write_all_but_change(wd_entity chosen) {
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        int32_t *values = wd_iter_write(iter, health);
        WD_EACH_ROW (row, batch) {
            values[row] += batch->entities[row] == chosen;
        }
    }
    assert_ok(wd_iter_end(iter, &error));
}

Test(changes, a_set_a_reference_and_a_column_each_count) {
    const wd_entity *all = populate();
    wd_mark since = wd_world_mark(world);
    assert_changed(since, NOTHING);
    set(all[0], {health, I32(-1)});
    *(int32_t *)wd_entity_ref(world, all[600], health) = -1;
    write_all_but_change(all[MANY - 1]);
    assert_changed(since, ENTITIES(all[0], all[600], all[MANY - 1]));
}

Test(changes, each_mark_sees_only_what_came_after_it) {
    const wd_entity *all = populate();
    wd_mark first = wd_world_mark(world);
    set(all[1], {health, I32(-1)});
    wd_mark second = wd_world_mark(world);
    set(all[2], {health, I32(-1)});
    assert_changed(first, ENTITIES(all[1], all[2]));
    assert_changed(second, ENTITIES(all[2]));
    assert_changed(wd_world_mark(world), NOTHING);
}

Test(changes, an_equal_write_is_none) {
    wd_entity entity = create({health, I32(5)}, {position, VEC2(NAN, 0)});
    set_title(entity, "same");
    wd_mark since = wd_world_mark(world);
    set(entity, {health, I32(5)}, {position, VEC2(NAN, 0)});
    set_title(entity, "same");
    write_all_but_change(0);
    assert_changed(since, NOTHING);
    cr_assert_not(wd_entity_changed(world, entity, position, since));
    cr_assert_not(wd_entity_changed(world, entity, title, since));
    cr_assert_not(wd_changes_touched(world, health, since));
}

Test(changes, gaining_a_component_counts) {
    wd_entity old = create_empty();
    wd_mark since = wd_world_mark(world);
    add(old, {health, NULL});
    wd_entity made = create({health, NULL});
    assert_changed(since, ENTITIES(old, made));
    cr_assert(wd_changes_touched(world, health, since));
    cr_assert_not(wd_changes_touched(world, position, since));
}

Test(changes, follow_a_row_that_moves_and_moving_is_none) {
    const wd_entity *all = populate();
    wd_mark since = wd_world_mark(world);
    set(all[5], {health, I32(-1)});
    set(all[MANY - 1], {health, I32(-1)});
    destroy(all[600]);
    add(all[5], {position, NULL});
    add(all[6], {position, NULL});
    assert_changed(since, ENTITIES(all[5], all[MANY - 1]));
}

Test(changes, a_mark_inside_an_iteration_divides_its_writes) {
    wd_entity early = create({health, I32(0)}), late = create({health, I32(0)});
    wd_mark before = wd_world_mark(world);
    wd_iter *iter = wd_iter_begin(query_of(health));
    wd_iter_next(iter);
    int32_t *values = wd_iter_write(iter, health);
    values[0] = 1;
    cr_assert(wd_entity_changed(world, early, health, before));
    wd_mark between = wd_world_mark(world);
    values[1] = 1;
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(wd_entity_changed(world, late, health, between));
}

Test(changes, an_undone_write_that_no_mark_saw_is_none) {
    const wd_entity *all = populate();
    wd_mark since = wd_world_mark(world);
    wd_world_begin(world);
    set(all[1], {health, I32(-1)});
    write_all_but_change(all[700]);
    destroy(all[2]);
    wd_world_undo(world);
    assert_changed(since, NOTHING);
}

Test(changes, undoing_is_a_change_for_one_who_saw_the_undone_value) {
    const wd_entity *all = populate();
    wd_world_begin(world);
    set(all[1], {health, I32(-1)});
    write_all_but_change(all[700]);
    wd_mark since = wd_world_mark(world);
    wd_world_undo(world);
    cr_assert(wd_entity_changed(world, all[1], health, since));
    cr_assert(wd_entity_changed(world, all[700], health, since));
}

Test(changes, without_exact_rows_a_batch_is_the_unit) {
    replace_world((wd_world_def){0});
    const wd_entity *all = populate();
    wd_mark since = wd_world_mark(world);
    set(all[1], {health, I32(-1)});
    assert_changed(since, all, WD_BATCH_ROWS);
}

Test(changes, are_exact_on_both_sides_of_the_stamps_wrap) {
    const wd_entity *all = populate();
    wd_changes_skip(world, UINT32_MAX - wd_world_mark(world) - 6);
    wd_mark marks[12];
    for (size_t i = 0; i < WD_COUNT(marks); i++) {
        marks[i] = wd_world_mark(world);
        write_all_but_change(all[i]);
    }
    cr_assert(marks[0] < UINT32_MAX && marks[WD_COUNT(marks) - 1] > UINT32_MAX);
    for (size_t i = 0; i < WD_COUNT(marks); i++) {
        assert_changed(marks[i], all + i, WD_COUNT(marks) - i);
    }
}

Test(changes, none_is_lost_or_invented_over_several_wraps) {
    const wd_entity *all = populate();
    wd_mark ancient = wd_world_mark(world);
    set(all[0], {health, I32(-1)});
    for (int lap = 1; lap < 12; lap++) {
        wd_changes_skip(world, (UINT64_C(1) << 30) - 1);
        wd_mark since = wd_world_mark(world);
        set(all[lap], {health, I32(-1)});
        assert_changed(since, all + lap, 1);
        cr_assert(wd_entity_changed(world, all[0], health, ancient));
    }
}

Test(changes, the_log_names_each_reshaped_entity_and_no_other) {
    const wd_entity *all = populate();
    wd_cursor since = wd_changes_now(world);
    destroy(all[0]);
    add(all[1], {blue, NULL});
    add(all[2], {position, NULL});
    unset(all[3], red);
    unset(all[4], health);
    attach(all[5], all[8], NULL);
    set(all[6], {health, I32(-1)}, {red, NULL});
    unset(all[7], blue);
    cr_assert(reshaped(since, create_empty()));
    for (size_t i = 0; i < 8; i++) {
        cr_assert_eq(reshaped(since, all[i]), i < 6, "entity %zu", i);
    }
    cr_assert_not(reshaped(wd_changes_now(world), all[0]));
}

Test(changes, the_log_is_bounded_and_says_when_it_no_longer_reaches) {
    wd_entity entity = create_empty();
    wd_cursor since = wd_changes_now(world);
    const wd_entity *entities;
    size_t count;
    for (int toggles = 0; wd_changes_reshaped(world, since, &entities, &count); toggles++) {
        check(toggles < 2000000);
        add(entity, {red, NULL});
        wd_changes_now(world);
        unset(entity, red);
    }
    since = wd_changes_now(world);
    destroy(entity);
    cr_assert(reshaped(since, entity));
}
