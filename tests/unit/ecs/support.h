/* A world with a few components, for each test. Each test is a process of its own.
 *
 * With WORLDD_TEST_PORTABLE set, every world made here takes the portable path. */
#ifndef ECS_TEST_SUPPORT_H
#define ECS_TEST_SUPPORT_H

#include <criterion/criterion.h>

#include "world/edit.h"
#include "worldd/query.h"

typedef struct vec2 {
    float x, y;
} vec2;

extern wd_world *world;
extern wd_error error;

/* Vec2, Vec2, i32 with the default 100, string, and two tags. */
extern wd_component position, velocity, health, title, red, blue;

/* Enough for several batches, the last one partly full. */
enum { MANY = 3 * WD_BATCH_ROWS + 77 };

void set_up(void);
void tear_down(void);

#define WORLD_SUITE(name) TestSuite(name, .init = set_up, .fini = tear_down, .timeout = 120)

/* Another world with the same components. */
wd_world *make_world(wd_world_def def);
void replace_world(wd_world_def def);

#define assert_ok(call) cr_assert(call, "%s: %s", #call, error.message)

#define assert_fails(call, expected_code, words)                                                   \
    do {                                                                                           \
        error = (wd_error){0};                                                                     \
        cr_assert(!(call), "%s succeeded", #call);                                                 \
        cr_assert(error.code == (expected_code) && strstr(error.message, words), "%s: %s",         \
                  wd_code_name(error.code), error.message);                                        \
    } while (0)

/* For loops: Criterion's own assertions are slow to pass. */
#define check(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail("%s (last error: %s)", #condition, error.message);                      \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define I32(number) (&(int32_t){number})
#define VEC2(x, y) (&(vec2){x, y})

#define FIELDS(...)                                                                                \
    .fields = (wd_field_def[]){__VA_ARGS__},                                                       \
    .field_count = sizeof((wd_field_def[]){__VA_ARGS__}) / sizeof(wd_field_def)
/* clang-format off */
#define FIELD(field_name, field_type) {.name = (field_name), .type = (field_type)}
/* clang-format on */

#define try_define(...) wd_type_define(world, &(wd_type_def){.name = __VA_ARGS__}, &error)
#define try_register(...)                                                                          \
    wd_component_register(world, &(wd_component_def){.name = __VA_ARGS__}, &error)
#define try_create(...) wd_entity_create(world, WD_VALUES(__VA_ARGS__), &error)
#define try_set(entity, ...) wd_entity_set(world, entity, WD_VALUES(__VA_ARGS__), &error)

/* These fail the test if the library refuses. */
uint64_t must(uint64_t result);
#define create(...) must(try_create(__VA_ARGS__))
#define set(entity, ...) must(try_set(entity, __VA_ARGS__))
#define add(entity, ...) must(wd_entity_add(world, entity, WD_VALUES(__VA_ARGS__), &error))
#define unset(entity, ...) must(wd_entity_remove(world, entity, WD_COMPONENTS(__VA_ARGS__), &error))
#define destroy(entity) must(wd_entity_destroy(world, entity, &error))
#define attach(child, parent, name) must(wd_entity_attach(world, child, parent, name, &error))
#define has(entity, ...) wd_entity_has(world, entity, WD_COMPONENTS(__VA_ARGS__))

wd_component component(const char *name, const char *type);
wd_entity create_empty(void);

/* MANY entities: the one at `i` has the Health `i`, and Red if `i` is a multiple of three. The list
 * lasts for the test. */
const wd_entity *populate(void);

int32_t health_of(wd_entity entity);
vec2 position_of(wd_entity entity);
const char *title_of(wd_entity entity);
void set_title(wd_entity entity, const char *text);

/* A field of a stored value, which must be there. */
void *field_of(wd_entity entity, wd_component holder, const char *name);

wd_query *query_of(wd_component required);

/* Ends an iteration, having checked that it gives exactly these entities, each once. */
void assert_yields(wd_iter *iter, const wd_entity *expected, size_t count);
#define ENTITIES(...) WD_ARRAY_(wd_entity, __VA_ARGS__)
#define NOTHING NULL, 0

#endif
