#include "support.h"
#include "worldd/cache.h"

static wd_cache *cache;

static void set_up_cache(void) {
    set_up();
    cache = wd_cache_make(world);
}

static void tear_down_cache(void) {
    wd_cache_free(cache);
    tear_down();
}

TestSuite(cache, .init = set_up_cache, .fini = tear_down_cache, .timeout = 120);

#define record_set(entity, target, value) must(wd_cache_set(cache, entity, target, value, &error))
#define record_unset(entity, target) must(wd_cache_unset(cache, entity, target, &error))

static size_t apply(void) {
    size_t skipped = SIZE_MAX;
    assert_ok(wd_cache_apply(cache, &skipped, &error));
    return skipped;
}

Test(cache, nothing_happens_until_it_is_applied) {
    wd_entity kept = create({health, I32(1)}, {red, NULL}), doomed = create_empty();
    record_set(kept, health, I32(2));
    record_unset(kept, red);
    wd_cache_destroy(cache, doomed);
    cr_assert_eq(wd_cache_count(cache), 3);
    cr_assert(health_of(kept) == 1 && has(kept, red) && wd_entity_alive(world, doomed));
    cr_assert_eq(apply(), 0);
    cr_assert(health_of(kept) == 2 && !has(kept, red) && !wd_entity_alive(world, doomed));
}

Test(cache, a_value_is_copied_and_null_is_the_default) {
    wd_entity entity = create({health, I32(1)});
    wd_blob *text = wd_blob_make(world, "copied", 6);
    record_set(entity, title, &text);
    record_set(entity, health, NULL);
    wd_blob_release(text);
    text = NULL;
    apply();
    cr_assert_str_eq(title_of(entity), "copied");
    cr_assert_eq(health_of(entity), 100);
}

Test(cache, applying_does_not_clear_it) {
    wd_entity entity = create_empty();
    record_set(entity, health, I32(2));
    apply();
    set(entity, {health, I32(3)});
    apply();
    cr_assert(health_of(entity) == 2 && wd_cache_count(cache) == 1);
}

Test(cache, clearing_does) {
    wd_entity entity = create_empty();
    record_set(entity, health, NULL);
    wd_cache_create(cache);
    wd_cache_clear(cache);
    apply();
    cr_assert(!has(entity, health) && wd_cache_count(cache) == 0);
    cr_assert_eq(wd_world_entity_count(world), 1);
}

Test(cache, each_apply_makes_a_new_entity_for_a_stand_in) {
    wd_entity stand_in = wd_cache_create(cache);
    record_set(stand_in, health, I32(7));
    cr_assert(!wd_entity_alive(world, stand_in) && wd_cache_created(cache, stand_in) == 0);
    apply();
    wd_entity first = wd_cache_created(cache, stand_in);
    apply();
    wd_entity second = wd_cache_created(cache, stand_in);
    cr_assert(first != second && health_of(first) == 7 && health_of(second) == 7);
}

Test(cache, operations_are_neither_reordered_nor_merged) {
    wd_entity a = create({health, I32(1)}), b = create_empty();
    record_unset(a, health);
    record_set(a, health, I32(5));
    record_set(b, health, I32(5));
    record_unset(b, health);
    apply();
    cr_assert(health_of(a) == 5 && !has(b, health));
}

Test(cache, an_operation_on_one_that_died_first_is_skipped_and_counted) {
    wd_entity target = create_empty();
    wd_cache_destroy(cache, target);
    record_set(target, red, NULL);
    wd_entity stand_in = wd_cache_create(cache);
    cr_assert_eq(apply(), 1);
    cr_assert(wd_entity_alive(world, wd_cache_created(cache, stand_in)));
    cr_assert_eq(wd_world_holders(world, red), 0);
}

Test(cache, applies_all_or_nothing) {
    wd_component crown = must(try_register("Crown", .type = "i32", .unique = true));
    wd_entity first = create({health, I32(1)}), second = create_empty();
    record_set(first, health, I32(2));
    record_set(first, crown, NULL);
    wd_entity stand_in = wd_cache_create(cache);
    record_set(second, crown, NULL);
    assert_fails(wd_cache_apply(cache, NULL, &error), WD_CONFLICT, "Crown");
    cr_assert(health_of(first) == 1 && !has(first, crown));
    cr_assert(wd_world_entity_count(world) == 2 && wd_cache_created(cache, stand_in) == 0);
}

Test(cache, an_unknown_component_is_refused_when_recorded) {
    wd_entity entity = create_empty();
    assert_fails(wd_cache_set(cache, entity, 999, NULL, &error), WD_NO_SUCH_COMPONENT, "999");
    assert_fails(wd_cache_unset(cache, entity, 999, &error), WD_NO_SUCH_COMPONENT, "999");
    cr_assert_eq(wd_cache_count(cache), 0);
}

Test(cache, a_value_recorded_before_a_migration_is_refused) {
    wd_entity entity = create({health, I32(1)});
    record_set(entity, health, I32(2));
    component("Health", "i64");
    assert_fails(wd_cache_apply(cache, NULL, &error), WD_SCHEMA_CONFLICT, "Health");
    cr_assert_eq(*(const int64_t *)wd_entity_get(world, entity, health), 1);
}

Test(cache, applied_while_iterating_it_joins_the_queue) {
    wd_entity stand_in = wd_cache_create(cache);
    record_set(stand_in, health, I32(7));
    wd_iter *iter = wd_iter_begin(query_of(health));
    apply();
    cr_assert_eq(wd_world_entity_count(world), 0);
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_eq(health_of(wd_cache_created(cache, stand_in)), 7);
}
