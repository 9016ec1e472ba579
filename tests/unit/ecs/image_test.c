#include "base/ids.h"
#include "support.h"
#include "support/images.h"
#include "world/entity.h"
#include "world/family.h"
#include "world/filter.h"

static wd_world *copy;
static wd_image image;
static wd_cursor cursor;

static void set_up_copy(void) {
    set_up();
    copy = make_world((wd_world_def){.exact_changes = true});
}

static void tear_down_copy(void) {
    wd_world_validate(copy);
    wd_world_destroy(copy);
    wd_image_free(&image);
    tear_down();
}

TestSuite(image, .init = set_up_copy, .fini = tear_down_copy, .timeout = 120);

static void copy_whole(void) {
    wd_image_reset(&image, 1);
    wd_image_write_world(&image, world);
    cursor = wd_changes_now(world);
    cr_assert(apply_image(copy, &image));
}

static void copy_changes(const wd_ids *whole) {
    wd_image_reset(&image, 1);
    cr_assert(wd_image_write_changes(&image, world, cursor, whole ? whole : &(wd_ids){0}));
    cursor = wd_changes_now(world);
    cr_assert(apply_image(copy, &image));
}

static wd_ids in_order(wd_world *source) {
    wd_ids ids = {0};
    wd_iter *iter = wd_iter_begin(wd_query_create(source));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        wd_ids_append(&ids, batch->entities, batch->count);
    }
    check(wd_iter_end(iter, &error));
    return ids;
}

static void assert_copy_is_equal(void) {
    cr_assert_eq(wd_world_entity_count(copy), wd_world_entity_count(world));
    wd_ids ids = in_order(world);
    for (size_t i = 0; i < ids.count; i++) {
        check(wd_entity_alive(copy, ids.items[i]));
        for (wd_component id = 1; id <= blue; id++) {
            const void *ours = wd_entity_get(world, ids.items[i], id);
            const void *theirs = wd_entity_get(copy, ids.items[i], id);
            check(!ours == !theirs);
            check(!ours || wd_value_equal(wd_component_type(world, id), ours, theirs));
        }
    }
    wd_vector_free(&ids);
}

static void register_in_both(const wd_registration_def *def) {
    for (int i = 0; i < 2; i++) {
        wd_world *target = i ? copy : world;
        check(wd_edit_begin(target, &error));
        check(wd_schema_register(wd_world_schema(target), def, &error));
        check(wd_edit_end(target, true, &error));
    }
}

static int32_t health_in_copy(wd_entity entity) {
    const int32_t *value = wd_entity_get(copy, entity, health);
    check(value);
    return *value;
}

static const wd_entity *populate_variously(void) {
    const wd_entity *all = populate();
    for (size_t i = 0; i < 40; i += 4) {
        set_title(all[i], i ? "titled" : "");
        attach(all[60 - i], all[100], i == 8 ? "named" : NULL);
        unset(all[i + 1], health);
        destroy(all[i + 2]);
    }
    return all;
}

Test(image, a_whole_world_comes_back_equal_and_in_order) {
    populate_variously();
    copy_whole();
    assert_copy_is_equal();
    wd_ids ours = in_order(world), theirs = in_order(copy);
    cr_assert_arr_eq(ours.items, theirs.items, ours.count * sizeof *ours.items);
    wd_vector_free(&ours);
    wd_vector_free(&theirs);
}

Test(image, families_come_back_with_their_names_and_order) {
    const wd_entity *all = populate_variously();
    copy_whole();
    assert_ok(wd_entity_attach(copy, all[200], all[100], NULL, &error));
    wd_entity children[11];
    cr_assert_eq(wd_entity_children(copy, all[100], children, 11), 11);
    cr_assert(children[0] == all[60] && children[9] == all[24] && children[10] == all[200]);
    cr_assert_eq(wd_family_child_named(copy, all[100], wd_bytes_of("named")), all[52]);
}

Test(image, a_large_world_is_cut_into_parts) {
    assert_ok(wd_entity_create_many(world, WD_VALUES({position, NULL}, {health, NULL}, {red, NULL}),
                                    200000, NULL, &error));
    copy_whole();
    cr_assert_gt(wd_image_part_count(&image), 1);
    for (size_t i = 0; i < wd_image_part_count(&image); i++) {
        cr_assert_lt(wd_image_part(&image, i).size, 2 << 20);
    }
    cr_assert_eq(wd_world_holders(copy, red), 200000);
}

Test(image, ids_come_back_however_far_apart_and_cost_nothing_in_a_run) {
    enum { EACH = 700 };
    const wd_entity starts[] = {1, 5000, UINT32_MAX - 300, (UINT64_C(1) << 40) + 2000};
    for (size_t i = 0; i < WD_COUNT(starts); i++) {
        wd_world_skip_ids(world, starts[i]);
        assert_ok(wd_entity_create_many(world, WD_VALUES({health, NULL}), EACH, NULL, &error));
        wd_image_reset(&image, 0);
        wd_image_write_world(&image, world);
        cr_assert(i > 0 || image.bytes.size < EACH * sizeof(int32_t) + 100);
    }
    copy_whole();
    wd_ids saved = in_order(world), loaded = in_order(copy);
    cr_assert_eq(loaded.count, EACH * WD_COUNT(starts));
    cr_assert_arr_eq(loaded.items, saved.items, saved.count * sizeof(wd_entity));
    wd_vector_free(&saved);
    wd_vector_free(&loaded);
}

Test(image, warming_makes_room_for_the_world_a_slice_at_a_time) {
    assert_ok(wd_entity_create_many(world, WD_VALUES({position, NULL}, {health, NULL}, {red, NULL}),
                                    400000, NULL, &error));
    size_t estimate = wd_image_estimate(world), slices = 0;
    while (!wd_image_warm(&image, estimate)) {
        slices++;
    }
    cr_assert_eq(slices, estimate >> 20);
    wd_image_reset(&image, SIZE_MAX);
    cr_assert(wd_image_warm(&image, estimate));
    wd_image_write_world(&image, world);
    cr_assert(image.bytes.size >= estimate && image.bytes.size < estimate + estimate / 100);
    cr_assert(apply_image(copy, &image));
    wd_image_reset(&image, 0);
    cr_assert_not(wd_image_warm(&image, estimate));
}

Test(image, every_kind_of_change_reaches_the_copy) {
    const wd_entity *all = populate_variously();
    copy_whole();
    set(all[700], {health, I32(-1)});
    set_title(all[4], "retitled");
    add(all[701], {position, VEC2(1, 2)}, {blue, NULL});
    unset(all[702], health, red);
    attach(all[60], create_empty(), "moved");
    destroy(all[100]);
    copy_changes(NULL);
    assert_copy_is_equal();
}

Test(image, a_removal_and_an_addition_keep_their_order) {
    wd_entity a = create({health, I32(1)}), b = create_empty();
    copy_whole();
    unset(a, health);
    add(a, {health, I32(5)});
    add(b, {health, I32(5)});
    unset(b, health);
    copy_changes(NULL);
    cr_assert(health_in_copy(a) == 5 && !wd_entity_get(copy, b, health));
}

Test(image, holds_only_the_net_change) {
    const wd_entity *all = populate();
    copy_whole();
    copy_changes(NULL);
    size_t idle_bytes = image.bytes.size;
    cr_assert_lt(idle_bytes, 64);
    for (int32_t i = 0; i < 1000; i++) {
        set(all[9], {health, &i});
    }
    copy_changes(NULL);
    cr_assert_lt(image.bytes.size, idle_bytes + 128);
    cr_assert_eq(health_in_copy(all[9]), 999);
}

Test(image, a_dead_id_stays_dead_across_two_restores) {
    wd_component target = component("Target", "entity");
    register_in_both(&(wd_registration_def){.component = {.name = "Target", .type = "entity"}});
    wd_entity a = create_empty();
    destroy(a);
    wd_entity b = create({health, I32(2)}), c = create({target, &b});
    for (int restores = 0; restores < 2; restores++) {
        copy_whole();
        wd_world_destroy(world);
        world = copy;
        copy = make_world((wd_world_def){0});
        register_in_both(&(wd_registration_def){.component = {.name = "Target", .type = "entity"}});
    }
    cr_assert(!wd_entity_alive(world, a) && wd_world_entity_count(world) == 2);
    cr_assert_eq(health_of(*(const wd_entity *)wd_entity_get(world, c, target)), 2);
    cr_assert_gt(create_empty(), c);
}

Test(image, near_finds_a_restored_entity_only_where_it_was_saved) {
    wd_entity entity = create({position, VEC2(500, 500)});
    wd_near near = {.radius = 1};
    assert_ok(wd_axes_find(copy, position, &near.axes, &error));
    assert_yields(wd_iter_begin_filter(copy, &(wd_filter){.near = &near}), NOTHING);
    copy_whole();
    assert_yields(wd_iter_begin_filter(copy, &(wd_filter){.near = &near}), NOTHING);
    near.at[0] = near.at[1] = 500;
    assert_yields(wd_iter_begin_filter(copy, &(wd_filter){.near = &near}), ENTITIES(entity));
}

Test(image, does_not_depend_on_the_layout_in_memory) {
    wd_type_def swapped = {"Vec2", FIELDS({"x", "f32", 8, NULL}, {"y", "f32", 0, NULL}),
                           .size_bytes = 12};
    assert_ok(wd_type_define(copy, &swapped, &error));
    wd_entity entity = create({position, VEC2(1, 2)});
    copy_whole();
    const float *restored = wd_entity_get(copy, entity, position);
    cr_assert(restored[2] == 1 && restored[0] == 2);
}

static void save_health(wd_save_rule rule) {
    register_in_both(&(wd_registration_def){
        .component = {.name = "Health", .type = "i32", .default_value = I32(100)},
        .policy.save = rule});
}

Test(image, snapshot_only_values_are_in_changes_when_new_or_asked_for) {
    save_health(WD_SAVE_SNAPSHOT);
    wd_entity quiet = create({health, I32(1)}), asked = create({health, I32(1)});
    copy_whole();
    set(quiet, {health, I32(2)});
    set(asked, {health, I32(2)});
    wd_entity made = create({health, I32(3)});
    copy_changes(&(wd_ids){&asked, 1, 1});
    cr_assert(health_in_copy(quiet) == 1 && health_in_copy(asked) == 2 &&
              health_in_copy(made) == 3);
}

Test(image, values_that_are_never_saved_come_back_as_defaults) {
    save_health(WD_SAVE_NEVER);
    wd_entity old = create({health, I32(1)});
    copy_whole();
    set(old, {health, I32(2)});
    wd_entity made = create({health, I32(3)});
    copy_changes(NULL);
    cr_assert(health_in_copy(old) == 100 && health_in_copy(made) == 100);
}

/* Applies the image with one byte flipped or, with `cut`, with its record ending there. */
static bool apply_damaged(wd_world *target, size_t at, bool cut) {
    wd_buffer *part = &image.bytes;
    wd_reader in = wd_reader_of(wd_buffer_bytes(part));
    while (in.left) {
        uint32_t kind = wd_read_u32(&in);
        wd_bytes bytes = wd_read_sized(&in);
        uint8_t *own = memcpy(wd_alloc(bytes.size), bytes.data, bytes.size);
        size_t offset = at - (size_t)((const uint8_t *)bytes.data - part->data);
        if (offset < bytes.size) {
            own[offset] ^= 0xff;
            bytes.size = cut ? offset : bytes.size;
        }
        wd_reader record = wd_reader_of((wd_bytes){own, bytes.size});
        bool fine = wd_image_apply(target, kind, &record);
        free(own);
        if (!fine) {
            return false;
        }
    }
    return true;
}

Test(image, a_record_that_is_cut_or_damaged_at_any_byte_does_no_harm) {
    wd_entity parent = create({position, VEC2(1, 2)}, {red, NULL}), child = create({health, NULL});
    set_title(child, "text");
    attach(child, parent, "name");
    wd_image_write_world(&image, world);
    size_t refused = 0;
    for (size_t trial = 0; trial < 2 * image.bytes.size; trial++) {
        wd_world *target = make_world((wd_world_def){0});
        refused += !apply_damaged(target, trial / 2, trial % 2);
        wd_world_destroy(target);
    }
    cr_assert_gt(refused, image.bytes.size / 2);
}
