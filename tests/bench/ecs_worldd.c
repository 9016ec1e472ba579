/* The ECS workloads on worldd's library, and the move over bare arrays. */
#include "base/slab.h"
#include "ecs_workload.h"
#include "world/edit.h"
#include "worldd/cache.h"
#include "worldd/query.h"

static wd_world *world;
static wd_component position, velocity, health, tags[16];
static wd_entity entities[ENTITIES], shuffled[ENTITIES];
static vec2 positions[ENTITIES], velocities[ENTITIES];

static wd_component component(const char *name, const char *type) {
    return wd_component_register(world, &(wd_component_def){.name = name, .type = type}, NULL);
}

static void make_world(bool exact_changes) {
    world = wd_world_create(&(wd_world_def){.exact_changes = exact_changes});
    wd_field_def fields[] = {{.name = "x", .type = "f32"}, {.name = "y", .type = "f32"}};
    REQUIRE(wd_type_define(world, &(wd_type_def){"Vec2", fields, .field_count = 2}, NULL));
    REQUIRE(wd_type_define(world, &(wd_type_def){.name = "Tag"}, NULL));
    position = component("Position", "Vec2");
    velocity = component("Velocity", "Vec2");
    health = component("Health", "f32");
    for (size_t i = 0; i < WD_COUNT(tags); i++) {
        tags[i] = component((char[]){'T', (char)('a' + i), 0}, "Tag");
    }
}

static void create_each(void) {
    for (size_t i = 0; i < ENTITIES; i++) {
        entities[i] = wd_entity_create(
            world, WD_VALUES({position, &positions[i]}, {velocity, &velocities[i]}), NULL);
    }
}

static void give_tags(unsigned tag_count) {
    for (size_t i = 0; i < ENTITIES; i++) {
        for (unsigned tag = 0; tag < tag_count; tag++) {
            REQUIRE(!has_tag(i, tag) ||
                    wd_entity_add(world, entities[i], WD_VALUES({tags[tag], NULL}), NULL));
        }
    }
}

static void populate(bool exact_changes, unsigned tag_count) {
    make_world(exact_changes);
    create_each();
    give_tags(tag_count);
}

static void shuffle(void) {
    const uint32_t *order = random_order();
    for (size_t i = 0; i < ENTITIES; i++) {
        shuffled[i] = entities[order[i]];
    }
}

static double checked(double figure, int moves, bool filtered) {
    REQUIRE(wd_world_entity_count(world) == ENTITIES);
    for (size_t i = 0; i < ENTITIES; i++) {
        int own_moves = !filtered || passes_filter(i) ? moves : 0;
        REQUIRE(has_moved(wd_entity_get(world, entities[i], position), i, own_moves));
        REQUIRE(wd_entity_has(world, entities[i], &velocity, 1));
    }
    return figure;
}

static double create(void) {
    make_world(false);
    double start_ns = cpu_ns();
    create_each();
    return checked(ns_each(start_ns, 1), 0, false);
}

static double create_bulk(void) {
    make_world(false);
    double start_ns = cpu_ns();
    REQUIRE(wd_entity_create_many(world, WD_VALUES({position, positions}, {velocity, velocities}),
                                  ENTITIES, entities, NULL));
    return checked(ns_each(start_ns, 1), 0, false);
}

__attribute__((noinline)) static void move_rows(vec2 *restrict place, const vec2 *restrict speed,
                                                size_t count) {
    for (size_t row = 0; row < count; row++) {
        place[row].x += speed[row].x * DT;
        place[row].y += speed[row].y * DT;
    }
}

/* In the same kind of memory as the library's columns. */
static double move_bare(void) {
    vec2 *place = memcpy(wd_slab_zeroed(sizeof positions), positions, sizeof positions);
    const vec2 *speed = memcpy(wd_slab_zeroed(sizeof velocities), velocities, sizeof velocities);
    double start_ns = cpu_ns();
    for (int pass = 0; pass < MOVES; pass++) {
        move_rows(place, speed, ENTITIES);
    }
    double figure = ns_each(start_ns, MOVES);
    for (size_t i = 0; i < ENTITIES; i++) {
        REQUIRE(has_moved(&place[i], i, MOVES));
    }
    return figure;
}

static void move_once(const wd_query *query) {
    wd_iter *iter = wd_iter_begin(query);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        vec2 *place = wd_iter_write(iter, position);
        const vec2 *speed = wd_iter_read(iter, velocity);
        if (batch->dense) {
            move_rows(place, speed, batch->count);
            continue;
        }
        WD_EACH_ROW (row, batch) {
            place[row].x += speed[row].x * DT;
            place[row].y += speed[row].y * DT;
        }
    }
    REQUIRE(wd_iter_end(iter, NULL));
}

static double time_moves(bool undo, bool filtered) {
    wd_query *query =
        wd_query_all(wd_query_create(world), WD_TERMS({.id = position}, {.id = velocity}), NULL);
    if (filtered) {
        query = wd_query_all(query, WD_TERMS({.id = tags[0]}, {.id = tags[1]}), NULL);
        query = wd_query_any(query, WD_TERMS({.id = tags[2]}, {.id = tags[3]}), NULL);
        query = wd_query_none(query, WD_TERMS({.id = tags[4]}), NULL);
    }
    wd_mark last = 0;
    double start_ns = cpu_ns();
    for (int pass = 0; pass < MOVES; pass++) {
        last = wd_world_mark(world);
        if (undo) {
            wd_world_begin(world);
        }
        move_once(query);
        if (undo) {
            wd_world_commit(world);
        }
    }
    double figure = ns_each(start_ns, MOVES);
    for (size_t i = 0; i < ENTITIES; i++) {
        REQUIRE((filtered && !passes_filter(i)) ||
                wd_entity_changed(world, entities[i], position, last));
    }
    return checked(figure, MOVES, filtered);
}

static double move(void) {
    populate(false, 0);
    return time_moves(false, false);
}

static double move_undo(void) {
    populate(true, 0);
    return time_moves(true, false);
}

static double move_filtered(void) {
    populate(false, 8);
    return time_moves(false, true);
}

static double move_tagged(void) {
    populate(false, 16);
    return time_moves(false, false);
}

static double toggle(wd_component toggled) {
    double start_ns = cpu_ns();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ENTITIES; i++) {
            wd_entity_add(world, entities[i], WD_VALUES({toggled, &(float){1}}), NULL);
        }
        REQUIRE(wd_world_holders(world, toggled) == ENTITIES);
        for (size_t i = 0; i < ENTITIES; i++) {
            wd_entity_remove(world, entities[i], &toggled, 1, NULL);
        }
        REQUIRE(wd_world_holders(world, toggled) == 0);
    }
    return checked(ns_each(start_ns, ROUNDS), 0, false);
}

static double toggle_tag(void) {
    populate(false, 0);
    return toggle(tags[0]);
}

static double toggle_component(void) {
    populate(false, 0);
    return toggle(health);
}

static double get(void) {
    populate(false, 0);
    shuffle();
    double sum = 0, start_ns = cpu_ns();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ENTITIES; i++) {
            sum += ((const vec2 *)wd_entity_get(world, shuffled[i], position))->x;
        }
    }
    double figure = ns_each(start_ns, ROUNDS);
    REQUIRE(sum == sum_of_x() * ROUNDS);
    return figure;
}

static double get_many(void) {
    enum { AT_A_TIME = 500 };
    populate(false, 0);
    shuffle();
    const void *places[AT_A_TIME];
    double sum = 0, start_ns = cpu_ns();
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t first = 0; first < ENTITIES; first += AT_A_TIME) {
            wd_entity_get_many(world, shuffled + first, AT_A_TIME, position, places);
            for (size_t i = 0; i < AT_A_TIME; i++) {
                sum += ((const vec2 *)places[i])->x;
            }
        }
    }
    double figure = ns_each(start_ns, ROUNDS);
    REQUIRE(sum == sum_of_x() * ROUNDS);
    return figure;
}

static double destroy(void) {
    populate(false, 0);
    shuffle();
    double start_ns = cpu_ns();
    for (size_t i = 0; i < ENTITIES; i++) {
        wd_entity_destroy(world, shuffled[i], NULL);
    }
    double figure = ns_each(start_ns, 1);
    REQUIRE(wd_world_entity_count(world) == 0 && wd_world_holders(world, position) == 0);
    return figure;
}

static double cache_set(void) {
    populate(false, 0);
    wd_cache *cache = wd_cache_make(world);
    double start_ns = cpu_ns();
    for (int round = 1; round <= ROUNDS; round++) {
        for (size_t i = 0; i < ENTITIES; i++) {
            vec2 place = position_after(i, round);
            wd_cache_set(cache, entities[i], position, &place, NULL);
        }
        REQUIRE(wd_cache_apply(cache, NULL, NULL));
        wd_cache_clear(cache);
    }
    return checked(ns_each(start_ns, ROUNDS), ROUNDS, false);
}

static double memory(void) {
    double before = resident_bytes_each();
    populate(false, 8);
    return checked(resident_bytes_each() - before, 0, false);
}

static double uses_avx2(void) {
    make_world(false);
    return strcmp(wd_world_kernels(world), "avx2") == 0;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < ENTITIES; i++) {
        positions[i] = position_after(i, 0);
        velocities[i] = velocity_of(i);
        entities[i] = 1; /* so that its pages are in memory before anything is measured */
    }
    const workload workloads[] = {
        {"create", create},
        {"create_bulk", create_bulk},
        {"move_bare", move_bare},
        {"move", move},
        {"move_undo", move_undo},
        {"move_filtered", move_filtered},
        {"move_tagged", move_tagged},
        {"toggle_tag", toggle_tag},
        {"toggle_component", toggle_component},
        {"get", get},
        {"get_many", get_many},
        {"destroy", destroy},
        {"cache_set", cache_set},
        {"memory", memory},
        {"uses_avx2", uses_avx2},
    };
    return run_workload(workloads, WD_COUNT(workloads), argc, argv);
}
