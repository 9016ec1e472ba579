#include "support.h"

WORLD_SUITE(blob);

static int drops;
static wd_component handle;

static void count_drop(void *object) {
    ++*(int *)object;
}

static wd_entity create_holder(void) {
    handle = component("Handle", "object");
    wd_blob *object = wd_blob_make_object(world, &drops, count_drop);
    wd_entity entity = create({handle, &object});
    wd_blob_release(object);
    return entity;
}

Test(blob, bytes_may_hold_zeros_and_end_in_one) {
    wd_blob *blob = wd_blob_make(world, "a\0bXX", 3);
    cr_assert_eq(wd_blob_size_bytes(blob), 3);
    cr_assert_arr_eq(wd_blob_data(blob), "a\0b", 4);
    wd_blob_release(blob);
}

Test(blob, null_is_the_empty_one) {
    cr_assert_str_eq(wd_blob_data(NULL), "");
    cr_assert_eq(wd_blob_size_bytes(NULL), 0);
    cr_assert_null(wd_blob_object(NULL));
    wd_blob_release(wd_blob_retain(NULL));
}

Test(blob, a_list_keeps_its_items_alive) {
    wd_component words = component("Words", "string[]");
    wd_blob *items[] = {wd_blob_make(world, "one", 3), NULL};
    wd_blob *list = wd_blob_make_list(world, wd_component_type(world, words), items, 2);
    wd_entity entity = create({words, &list});
    wd_blob_release(items[0]);
    wd_blob_release(list);
    list = wd_value_blob(wd_entity_get(world, entity, words));
    cr_assert_eq(wd_blob_size_bytes(list), sizeof items);
    cr_assert_str_eq(wd_blob_data(wd_value_blob(wd_blob_data(list))), "one");
}

Test(blob, a_default_is_shared_by_its_holders) {
    wd_blob *text = wd_blob_make(world, "nobody", 6);
    assert_ok(try_register("Title", .type = "string", .default_value = &text));
    wd_blob_release(text);
    wd_entity both[2];
    assert_ok(wd_entity_create_many(world, WD_VALUES({title, NULL}), 2, both, &error));
    destroy(both[0]);
    cr_assert_str_eq(title_of(both[1]), "nobody");
}

Test(blob, an_object_survives_a_move_and_is_dropped_with_its_entity) {
    wd_entity entity = create_holder();
    add(entity, {health, NULL});
    cr_assert_eq(wd_blob_object(wd_value_blob(wd_entity_get(world, entity, handle))), &drops);
    cr_assert_eq(drops, 0);
    destroy(entity);
    cr_assert_eq(drops, 1);
}

Test(blob, an_object_is_dropped_when_overwritten) {
    wd_entity entity = create_holder();
    set(entity, {handle, NULL});
    cr_assert_eq(drops, 1);
}

Test(blob, an_object_is_dropped_with_its_world) {
    create_holder();
    replace_world((wd_world_def){0});
    cr_assert_eq(drops, 1);
}

Test(blob, an_object_is_kept_while_its_removal_may_be_undone) {
    wd_entity entity = create_holder();
    wd_world_begin(world);
    unset(entity, handle);
    cr_assert_eq(drops, 0);
    wd_world_commit(world);
    cr_assert_eq(drops, 1);
}

Test(blob, a_value_may_be_set_to_itself) {
    wd_entity entity = create_empty();
    set_title(entity, "same");
    set(entity, {title, wd_entity_get(world, entity, title)});
    cr_assert_str_eq(title_of(entity), "same");
}
