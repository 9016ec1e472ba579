#include "support.h"

#include "base/ids.h"

wd_world *world;
wd_error error;
wd_component position, velocity, health, title, red, blue;

uint64_t must(uint64_t result) {
    check(result);
    return result;
}

wd_component component(const char *name, const char *type) {
    return must(try_register(name, .type = type));
}

wd_world *make_world(wd_world_def def) {
    wd_world *outer = world;
    def.portable = getenv("WORLDD_TEST_PORTABLE") != NULL;
    wd_world *made = world = wd_world_create(&def);
    check(try_define("Vec2", FIELDS(FIELD("x", "f32"), FIELD("y", "f32"))));
    check(try_define("Tag"));
    position = component("Position", "Vec2");
    velocity = component("Velocity", "Vec2");
    health = must(try_register("Health", .type = "i32", .default_value = I32(100)));
    title = component("Title", "string");
    red = component("Red", "Tag");
    blue = component("Blue", "Tag");
    world = outer;
    return made;
}

void replace_world(wd_world_def def) {
    tear_down();
    world = make_world(def);
}

void set_up(void) {
    world = make_world((wd_world_def){.exact_changes = true});
}

void tear_down(void) {
    wd_world_validate(world);
    wd_world_destroy(world);
    world = NULL;
}

wd_entity create_empty(void) {
    return must(wd_entity_create(world, NULL, 0, &error));
}

const wd_entity *populate(void) {
    static wd_entity entities[MANY];
    for (int32_t i = 0; i < MANY; i++) {
        entities[i] = create({health, &i});
        if (i % 3 == 0) {
            add(entities[i], {red, NULL});
        }
    }
    return entities;
}

static const void *stored(wd_entity entity, wd_component wanted) {
    const void *value = wd_entity_get(world, entity, wanted);
    check(value);
    return value;
}

int32_t health_of(wd_entity entity) {
    return *(const int32_t *)stored(entity, health);
}

vec2 position_of(wd_entity entity) {
    return *(const vec2 *)stored(entity, position);
}

const char *title_of(wd_entity entity) {
    return wd_blob_data(wd_value_blob(stored(entity, title)));
}

void set_title(wd_entity entity, const char *text) {
    wd_blob *blob = wd_blob_make(world, text, strlen(text));
    set(entity, {title, &blob});
    wd_blob_release(blob);
}

void *field_of(wd_entity entity, wd_component holder, const char *name) {
    size_t offset_bytes;
    char *value = wd_entity_ref(world, entity, holder);
    check(value && wd_type_field(wd_component_type(world, holder), name, &offset_bytes));
    return value + offset_bytes;
}

wd_query *query_of(wd_component required) {
    wd_query *query = wd_query_all(wd_query_create(world), WD_TERMS({.id = required}), &error);
    check(query);
    return query;
}

void assert_yields(wd_iter *iter, const wd_entity *expected, size_t count) {
    wd_ids found = {0}, wanted = {0};
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        WD_EACH_ROW (row, batch) {
            wd_vector_push(&found, batch->entities[row]);
        }
    }
    assert_ok(wd_iter_end(iter, &error));
    cr_assert_eq(found.count, count, "found %zu entities, not %zu", found.count, count);
    wd_ids_append(&wanted, expected, count);
    wd_ids_sort(&wanted);
    wd_ids_sort(&found);
    check(found.count == count && wanted.count == count);
    for (size_t i = 0; i < count; i++) {
        check(found.items[i] == wanted.items[i]);
    }
    wd_vector_free(&found);
    wd_vector_free(&wanted);
}
