/* What game code's calls rest on: 10,000 units in 1000 x 1000, with exact changes and undo, as in
 * the daemon. The searches are also written by hand, over a grid that is built once a tick. */
#include "ecs_workload.h"
#include "world/edit.h"
#include "world/filter.h"

enum { UNITS = 10000, SIDE = 1000, RADIUS = 20, OWNERS = 200, TICKS = 30 };

typedef struct unit {
    int32_t owner, team;
} unit;

static wd_world *world;
static wd_component position, member, health, burning;
static wd_entity ids[UNITS];
static vec2 places[UNITS];
static wd_near near = {.radius = RADIUS};
static uint64_t sum;

static wd_component component(const char *name, const char *type, const char *index) {
    wd_registration_def def = {.component = {.name = name, .type = type},
                               .policy = {.index = &index, .index_count = index != NULL}};
    REQUIRE(wd_edit_begin(world, NULL));
    wd_component id = wd_schema_register(wd_world_schema(world), &def, NULL);
    REQUIRE(wd_edit_end(world, true, NULL));
    return id;
}

static void populate(void) {
    world = wd_world_create(&(wd_world_def){.exact_changes = true});
    wd_field_def axes[] = {{.name = "x", .type = "f32"}, {.name = "y", .type = "f32"}};
    wd_field_def fields[] = {{.name = "owner", .type = "i32"}, {.name = "team", .type = "i32"}};
    REQUIRE(wd_type_define(world, &(wd_type_def){"Vec2", axes, .field_count = 2}, NULL));
    REQUIRE(wd_type_define(world, &(wd_type_def){"Member", fields, .field_count = 2}, NULL));
    position = component("Position", "Vec2", NULL);
    member = component("Member", "Member", "owner");
    health = component("Health", "f32", NULL);
    burning = component("Burning", "f32", NULL);
    uint64_t seed = 1;
    for (int32_t i = 0; i < UNITS; i++) {
        places[i] = (vec2){(float)random_below(&seed, SIDE * 1024) / 1024,
                           (float)random_below(&seed, SIDE * 1024) / 1024};
        ids[i] = wd_entity_create(
            world,
            WD_VALUES({position, &places[i]}, {member, &(unit){i % OWNERS, i % 2}}, {health, NULL}),
            NULL);
    }
    REQUIRE(wd_axes_find(world, position, &near.axes, NULL));
}

static double time_ticks(void (*tick)(void)) {
    double start_ns = 0;
    for (int i = -1; i < TICKS; i++) {
        start_ns = i == 0 ? cpu_ns() : start_ns;
        sum = 0;
        wd_world_mark(world);
        wd_world_begin(world);
        tick();
        wd_world_commit(world);
    }
    return (cpu_ns() - start_ns) / TICKS / (int)UNITS;
}

#define TICK(name)                                                                                 \
    static inline void name##_of(size_t i);                                                        \
    static void name(void) {                                                                       \
        for (size_t i = 0; i < UNITS; i++) {                                                       \
            name##_of(i);                                                                          \
        }                                                                                          \
    }                                                                                              \
    static inline void name##_of(size_t i)

/* By hand: units sorted by cell, with a border of empty cells. */
enum { CELLS = SIDE / RADIUS + 3 };
static uint32_t starts[CELLS * CELLS + 1], sorted_units[UNITS];
static vec2 sorted_places[UNITS];

static int cell_of(vec2 place) {
    return (int)(place.y / RADIUS + 1) * CELLS + (int)(place.x / RADIUS + 1);
}

static void build_grid(void) {
    memset(starts, 0, sizeof starts);
    for (size_t i = 0; i < UNITS; i++) {
        starts[cell_of(places[i])]++;
    }
    for (size_t cell = 1; cell <= CELLS * CELLS; cell++) {
        starts[cell] += starts[cell - 1];
    }
    for (uint32_t i = UNITS; i--;) {
        uint32_t at = --starts[cell_of(places[i])];
        sorted_units[at] = i;
        sorted_places[at] = places[i];
    }
}

static double squared_between(vec2 a, vec2 b) {
    double x = (double)a.x - b.x, y = (double)a.y - b.y;
    return x * x + y * y;
}

TICK(count_by_hand) {
    if (i == 0) {
        build_grid();
    }
    size_t count = 0;
    for (int row = -1, cell = cell_of(places[i]); row <= 1; row++) {
        for (uint32_t k = starts[cell + row * CELLS - 1]; k < starts[cell + row * CELLS + 2]; k++) {
            count += squared_between(sorted_places[k], places[i]) <= RADIUS * RADIUS;
        }
    }
    sum += count;
}

TICK(nearest_by_hand) {
    if (i == 0) {
        build_grid();
    }
    double least = RADIUS * RADIUS;
    wd_entity best = 0;
    for (int row = -1, cell = cell_of(places[i]); row <= 1; row++) {
        for (uint32_t k = starts[cell + row * CELLS - 1]; k < starts[cell + row * CELLS + 2]; k++) {
            double squared = squared_between(sorted_places[k], places[i]);
            if (squared <= least && sorted_units[k] % 2 != i % 2) {
                least = squared;
                best = ids[sorted_units[k]];
            }
        }
    }
    sum += best;
}

static const wd_filter *around(size_t i) {
    static const wd_filter filter = {.near = &near};
    near.of = ids[i];
    return &filter;
}

static wd_condition field_is(uint32_t offset, wd_op op, size_t number) {
    return (wd_condition){{member, offset, wd_type_builtin(WD_I32)}, op, .number = (int)number};
}

TICK(count) {
    sum += wd_filter_count(world, around(i));
}

TICK(list) {
    static wd_ids found;
    wd_filter_list(world, around(i), &found);
    sum += found.count;
}

TICK(nearest) {
    wd_condition enemy = field_is(offsetof(unit, team), WD_NOT_EQUAL, i % 2);
    wd_filter filter = {.where = &enemy, .where_count = 1, .near = around(i)->near};
    sum += wd_filter_nearest(world, &filter);
}

TICK(count_owned) {
    wd_condition owned = field_is(offsetof(unit, owner), WD_EQUAL, i % OWNERS);
    sum += wd_filter_count(world, &(wd_filter){.where = &owned, .where_count = 1});
}

/* Each tick moves every unit by one, and the next moves it back. */
static float stride = 1;

static void count_while_borrowed(void) {
    wd_iter *iter = wd_iter_begin_filter(world, &(wd_filter){.all = {&position, 1}});
    size_t i = 0;
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        vec2 *moved = wd_iter_write(iter, position);
        for (size_t row = 0; row < batch->count; row++, i++) {
            sum += wd_filter_count(world, around(i));
            moved[row].x += stride;
        }
    }
    REQUIRE(wd_iter_end(iter, NULL));
    stride = -stride;
}

TICK(count_while_moving) {
    sum += wd_filter_count(world, around(i));
    ((vec2 *)wd_entity_ref(world, ids[i], position))->x += stride;
    stride = i == UNITS - 1 ? -stride : stride;
}

TICK(write_in_savepoint) {
    wd_world_begin(world);
    float more = *(const float *)wd_entity_get(world, ids[i], health) + 1;
    sum += wd_entity_set(world, ids[i], WD_VALUES({health, &more}), NULL);
    wd_world_commit(world);
}

TICK(create_and_destroy) {
    sum += wd_entity_destroy(
        world, wd_entity_create(world, WD_VALUES({position, &places[i]}, {health, NULL}), NULL),
        NULL);
}

TICK(add_and_remove) {
    sum += wd_entity_add(world, ids[i], WD_VALUES({burning, NULL}), NULL) &&
           wd_entity_remove(world, ids[i], &burning, 1, NULL);
}

static uint64_t sum_of(void (*tick)(void)) {
    sum = 0;
    tick();
    return sum;
}

int main(int argc, char **argv) {
    populate();
    uint64_t neighbours = sum_of(count_by_hand), enemies = sum_of(nearest_by_hand);
    const struct {
        const char *name;
        void (*tick)(void);
        uint64_t sum, margin;
    } workloads[] = {
        {"count_by_hand", count_by_hand, neighbours, 0},
        {"nearest_by_hand", nearest_by_hand, enemies, 0},
        {"count", count, neighbours, 0},
        {"count_while_moving", count_while_moving, neighbours, neighbours / 100},
        {"count_while_borrowed", count_while_borrowed, neighbours, neighbours / 100},
        {"list", list, neighbours, 0},
        {"nearest", nearest, enemies, 0},
        {"count_owned", count_owned, UNITS * (UNITS / OWNERS), 0},
        {"write_in_savepoint", write_in_savepoint, UNITS, 0},
        {"create_and_destroy", create_and_destroy, UNITS, 0},
        {"add_and_remove", add_and_remove, UNITS, 0},
    };
    for (size_t i = 0; argc == 2 && i < WD_COUNT(workloads); i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            double figure = time_ticks(workloads[i].tick);
            REQUIRE(sum - workloads[i].sum + workloads[i].margin <= 2 * workloads[i].margin);
            return printf("%g\n", figure) < 0;
        }
    }
    (void)fprintf(stderr, "Usage: %s WORKLOAD\n", argv[0]);
    return 2;
}
