/* Counting, listing, the nearest match and pages: against brute force, and by the rows examined. */
#include <math.h>

#include "support.h"
#include "support/random.h"
#include "world/page.h"

WORLD_SUITE(search);

static uint64_t seed;
static wd_ids everyone;

static wd_path path_to(wd_component holder, const char *field) {
    wd_path path = {.component = holder};
    path.type = wd_type_follow(wd_component_type(world, holder), "it", wd_bytes_of(field),
                               &path.offset, &error);
    check(path.type);
    return path;
}

static wd_component indexed(const char *name) {
    const char *field = "value";
    wd_registration_def def = {.component = {.name = name, .type = "i32"},
                               .policy = {.index = &field, .index_count = 1}};
    check(wd_edit_begin(world, &error));
    wd_component id = wd_schema_register(wd_world_schema(world), &def, &error);
    check(wd_edit_end(world, id != 0, &error));
    return id;
}

static wd_near near_of(wd_component holder, double radius) {
    wd_near near = {.radius = radius};
    check(wd_axes_find(world, holder, &near.axes, &error));
    return near;
}

static bool ids_equal(const wd_ids *a, const wd_ids *b) {
    return a->count == b->count &&
           (!a->count || !memcmp(a->items, b->items, a->count * sizeof *a->items));
}

/* In the order of iteration, and with no index. */
static void brute_force(const wd_filter *filter, wd_ids *matches) {
    matches->count = 0;
    wd_iter *iter = wd_iter_begin_filter(world, &(wd_filter){0});
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        WD_EACH_ROW (row, batch) {
            wd_ids_append(matches, &batch->entities[row],
                          wd_filter_matches(world, filter, batch->entities[row]));
        }
    }
    check(wd_iter_end(iter, &error));
}

static wd_entity nearest_among(const wd_near *near, wd_ids *matches) {
    double centre[3], least = 0;
    wd_entity best = 0;
    wd_near_centre(world, near, centre);
    wd_ids_sort(matches);
    for (size_t i = 0; i < matches->count; i++) {
        wd_entity each = matches->items[i];
        double squared = wd_near_distance_squared(
            &near->axes, wd_entity_get(world, each, near->axes.component), centre);
        if (each != near->of && (!best || squared < least)) {
            best = each;
            least = squared;
        }
    }
    return best;
}

static void check_answers(const wd_filter *filter) {
    wd_ids expected = {0}, listed = {0};
    size_t count = wd_filter_count(world, filter);
    wd_filter_list(world, filter, &listed);
    brute_force(filter, &expected);
    check(count == expected.count && ids_equal(&listed, &expected));
    check(wd_filter_count(world, filter) == count);
    check(!filter->near ||
          wd_filter_nearest(world, filter) == nearest_among(filter->near, &expected));
    wd_vector_free(&expected);
    wd_vector_free(&listed);
}

/* A place has `axis_count` axes of one kind, on a lattice, so that many lie at exactly a radius. */
static wd_component place, team;
static wd_kind axis_kind;
static size_t axis_count;
static double lattice, origin;

static double any_coordinate(void) {
    return origin + lattice * ((double)random_below(&seed, axis_count > 2 ? 16 : 60) - 8);
}

static void *any_place(void *value) {
    for (size_t axis = 0; axis < axis_count; axis++) {
        double at = any_coordinate();
        if (axis_kind != WD_I32 && random_one_in(&seed, 40)) {
            /* The first are a whole number of laps of the grid's keys away. */
            at += (double[]){
                0x1p26, -0x1p29, 1e30, INFINITY, NAN, 1e-6, -1e-9}[random_below(&seed, 7)];
        }
        wd_value_put_number(axis_kind, (char *)value + axis * wd_type_builtin(axis_kind)->size, at);
    }
    return value;
}

static wd_entity anyone(void) {
    return everyone.items[random_below(&seed, everyone.count)];
}

static void spawn(void) {
    double value[3];
    wd_entity entity =
        create({place, any_place(value)}, {team, I32((int32_t)random_below(&seed, 40))});
    if (random_one_in(&seed, 3)) {
        add(entity, {random_one_in(&seed, 30) ? blue : red, NULL});
    }
    wd_vector_push(&everyone, entity);
}

static void change_one(void) {
    double value[3];
    wd_entity entity = anyone();
    void *stored;
    if (!wd_entity_alive(world, entity)) {
        spawn();
        return;
    }
    switch (random_below(&seed, 9)) {
    case 0: destroy(entity); break;
    case 1: spawn(); break;
    case 2: unset(entity, random_one_in(&seed, 2) ? place : red); break;
    case 3: add(entity, {random_one_in(&seed, 2) ? velocity : red, NULL}); break;
    case 4: set(entity, {team, I32((int32_t)random_below(&seed, 40))}); break;
    case 5: set_title(entity, (char[]){'t', (char)('a' + random_below(&seed, 20)), 0}); break;
    case 6: set(entity, {place, any_place(value)}); break;
    default:
        if ((stored = wd_entity_ref(world, entity, place))) {
            any_place(stored);
        }
    }
}

static void check_any_filter(void) {
    const double radii[] = {0, 1, 5, 5, 5, 13, 4.9999999, 7.3, 200, 1e25, INFINITY};
    wd_near near = near_of(place, lattice * radii[random_below(&seed, WD_COUNT(radii))]);
    near.grid = (wd_grid_kind)random_below(&seed, 3);
    near.of = random_one_in(&seed, 2) ? anyone() : 0;
    for (size_t axis = 0; axis < axis_count; axis++) {
        near.at[axis] = any_coordinate() + (random_one_in(&seed, 20) ? 0x1p26 : 0);
    }
    wd_condition condition = {path_to(team, ""), random_one_in(&seed, 3) ? WD_NOT_EQUAL : WD_EQUAL,
                              .number = random_below(&seed, 40)};
    wd_filter filter = {
        .all = {random_one_in(&seed, 2) ? &blue : &team, random_one_in(&seed, 4)},
        .any = {(wd_component[]){blue, velocity}, random_one_in(&seed, 8) ? 2 : 0},
        .none = {&red, random_one_in(&seed, 4)},
        .where = &condition,
        .where_count = random_one_in(&seed, 2),
        .near = random_one_in(&seed, 5) ? NULL : &near,
    };
    check_answers(&filter);
}

/* Writes one row in `odds` through the columns, and searches now and then as it goes. */
static void move_in_a_loop(uint64_t odds) {
    size_t size = wd_component_type(world, place)->size;
    wd_filter placed = {.all = {&place, 1}};
    wd_iter *iter = wd_iter_begin_filter(world, &placed);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        char *column = wd_iter_write(iter, place);
        WD_EACH_ROW (row, batch) {
            if (random_one_in(&seed, odds)) {
                any_place(column + row * size);
            }
            if (random_one_in(&seed, 400)) {
                check_any_filter();
            }
        }
    }
    check(wd_iter_end(iter, &error));
}

static void set_scene(bool is_exact, wd_kind kind, size_t axes, size_t entities) {
    replace_world((wd_world_def){.exact_changes = is_exact});
    const char *type = wd_type_builtin(axis_kind = kind)->name;
    wd_field_def fields[] = {FIELD("x", type), FIELD("y", type), FIELD("z", type)};
    check(try_define("Place", .fields = fields, .field_count = axis_count = axes));
    place = component("Place", "Place");
    team = indexed("Team");
    for (everyone.count = 0; everyone.count < entities;) {
        spawn();
    }
}

Test(search, every_answer_agrees_with_brute_force_as_the_world_changes) {
    for (uint64_t run = 0; run < 12; run++) {
        seed = run;
        wd_kind kind = (wd_kind[]){WD_F32, WD_F64, WD_I32}[run % 3];
        lattice = kind == WD_I32 || run % 4 == 0 ? 1 : 0.1;
        origin = run == 7 ? 1e12 : run == 8 ? 1e9 : 0;
        set_scene(run != 3, kind, 2 + run % 2, 1200);
        for (int round = 0; round < 30; round++) {
            wd_world_begin(world);
            if (random_one_in(&seed, 4)) {
                move_in_a_loop(random_one_in(&seed, 2) ? 1 : 150);
            }
            for (int changes = random_one_in(&seed, 8) ? 900 : 10; changes--;) {
                change_one();
            }
            check_any_filter();
            check_any_filter();
            (random_one_in(&seed, 3) ? wd_world_undo : wd_world_commit)(world);
            check_any_filter();
        }
    }
    wd_vector_free(&everyone);
}

/* Few pass any of these, so that searches miss often and soon earn a grid of matches. */
static void check_frequent_nearest(void) {
    wd_near near = near_of(place, random_one_in(&seed, 2) ? INFINITY : 30);
    near.of = anyone();
    size_t which = random_below(&seed, 5);
    wd_condition where[] = {
        {path_to(team, ""), WD_LESS, .number = 30},
        {path_to(team, ""), which < 3 ? WD_EQUAL : WD_NOT_EQUAL, .number = which % 2}};
    wd_filter filter = {.all = {&red, which >= 3},
                        .none = {&red, which == 2},
                        .where = where + (which != 3),
                        .where_count = which == 4 ? 0 : 1 + (which == 3),
                        .near = &near};
    for (int i = 0; i < 10; i++) {
        wd_filter_nearest(world, &filter);
    }
    wd_ids matches = {0};
    brute_force(&filter, &matches);
    check(wd_filter_nearest(world, &filter) == nearest_among(&near, &matches));
    wd_vector_free(&matches);
}

static void rewrite_in_a_loop(wd_component written, uint64_t odds) {
    size_t size = wd_component_type(world, written)->size;
    wd_filter holders = {.all = {&written, 1}};
    wd_iter *iter = wd_iter_begin_filter(world, &holders);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        void *column = wd_iter_write(iter, written);
        WD_EACH_ROW (row, batch) {
            if (random_one_in(&seed, odds) && written == team) {
                ((int32_t *)column)[row] = (int32_t)random_below(&seed, 12);
            } else if (random_one_in(&seed, odds) && written == place) {
                any_place((char *)column + row * size);
            }
            if (random_one_in(&seed, 60)) {
                check_frequent_nearest();
            }
        }
    }
    check(wd_iter_end(iter, &error));
}

Test(search, a_frequent_nearest_agrees_with_brute_force_as_the_world_changes) {
    for (uint64_t run = 0; run < 4; run++) {
        seed = run;
        lattice = 1;
        set_scene(run != 3, (wd_kind[]){WD_F32, WD_F64, WD_I32}[run % 3], 2 + run % 2, 1200);
        for (int round = 0; round < 20; round++) {
            wd_world_begin(world);
            rewrite_in_a_loop(round % 2 ? team : place, random_one_in(&seed, 2) ? 1 : 30);
            for (int changes = 1; changes <= 200; changes++) {
                change_one();
                if (changes % 20 == 0) {
                    check_frequent_nearest();
                }
            }
            (random_one_in(&seed, 2) ? wd_world_undo : wd_world_commit)(world);
            for (int i = 0; i < 10; i++) {
                check_frequent_nearest();
            }
        }
    }
    wd_vector_free(&everyone);
}

static size_t rows_for_nearest(const wd_filter *filter, int searches) {
    uint64_t before = 0;
    while (searches--) {
        before = wd_world_examined(world);
        cr_assert(wd_filter_nearest(world, filter));
    }
    return wd_world_examined(world) - before;
}

Test(search, only_the_games_frequent_searches_earn_grids_and_only_eight) {
    wd_component side = indexed("Side");
    for (int32_t i = 0; i < 10000; i++) {
        int32_t row = i / 100;
        create({position, VEC2((float)(i % 100), (float)row)}, {side, I32(i % 11)});
    }
    wd_near near = near_of(position, INFINITY);
    near.at[0] = near.at[1] = 50;
    wd_condition condition = {path_to(side, ""), WD_EQUAL, .number = 0};
    wd_filter filter = {.where = &condition, .where_count = 1, .near = &near};
    near.grid = WD_GRID_STANDARD;
    size_t at_first = rows_for_nearest(&filter, 1);
    cr_assert_eq(rows_for_nearest(&filter, 20000), at_first);

    near.grid = WD_GRID_FITTED;
    size_t earned = 0;
    for (int32_t value = 0; value < 11; value++) {
        condition.number = value;
        at_first = rows_for_nearest(&filter, 1);
        cr_assert_eq(rows_for_nearest(&filter, 20), at_first);
        earned += rows_for_nearest(&filter, 20000) * 3 < at_first;
    }
    cr_assert_eq(earned, 8);

    /* No grid goes on reading the field as the type that it had. */
    wd_registration_def wider = {.component = {.name = "Side", .type = "f64"}};
    check(wd_edit_begin(world, &error));
    check(wd_edit_end(world, wd_schema_register(wd_world_schema(world), &wider, &error), &error));
    condition = (wd_condition){path_to(side, ""), WD_EQUAL, .number = 0};
    create({position, VEC2(50, 50)}, {side, &(double){1}});
    check_answers(&filter);
}

static size_t rows_to_list(const wd_filter *filter) {
    check_answers(filter);
    uint64_t before = wd_world_examined(world);
    wd_ids found = {0};
    wd_filter_list(world, filter, &found);
    wd_vector_free(&found);
    return wd_world_examined(world) - before;
}

Test(search, a_query_starts_from_the_source_with_the_fewest_rows) {
    wd_component side = indexed("Side"), squad = indexed("Squad");
    for (int32_t i = 0; i < 40000; i++) {
        int32_t row = i / 200;
        wd_entity unit = create({position, VEC2((float)(i % 200) * 10, (float)row * 10)},
                                {side, I32(i % 32)}, {squad, I32(i % 4000)});
        if (i % 400 == 0) {
            add(unit, {red, NULL});
        } else if (i % 400 == 32) {
            add(unit, {velocity, NULL});
        }
    }
    wd_condition both[] = {{path_to(side, ""), WD_EQUAL, .number = 0},
                           {path_to(squad, ""), WD_EQUAL, .number = 0}};
    wd_near small = near_of(position, 20), huge = near_of(position, 1e6);
    small.at[0] = small.at[1] = 1000;
    cr_assert_eq(rows_to_list(&(wd_filter){.where = both, .where_count = 1}), 1250);
    cr_assert_lt(rows_to_list(&(wd_filter){.where = both, .where_count = 1, .near = &small}), 130);
    cr_assert_eq(rows_to_list(&(wd_filter){.where = both, .where_count = 2}), 10);
    cr_assert_eq(rows_to_list(&(wd_filter){.where = both + 1, .where_count = 1, .near = &huge}),
                 10);
    cr_assert_lt(rows_to_list(&(wd_filter){.all = {&red, 1}, .where = both, .where_count = 1}),
                 800);
    cr_assert_lt(rows_to_list(&(wd_filter){.all = {&red, 1}, .near = &huge}), 800);
    cr_assert_eq(rows_to_list(&(wd_filter){.all = {&velocity, 1}, .where = both, .where_count = 1}),
                 100);

    uint64_t before = wd_world_examined(world);
    cr_assert_eq(wd_filter_count(world, &(wd_filter){.where = both, .where_count = 1}), 1250);
    cr_assert_eq(wd_world_examined(world) - before, 1);
}

Test(search, the_nearest_stops_early_and_gives_up_on_a_far_and_rare_one) {
    wd_entity last = 0;
    for (int i = 0; i < 40000; i++) {
        int row = i / 200;
        last = create({position, VEC2((float)(i % 200) * 10, (float)row * 10)});
    }
    add(last, {red, NULL});
    wd_near near = near_of(position, INFINITY);
    near.of = last - 20100;
    uint64_t before = wd_world_examined(world);
    cr_assert_eq(wd_filter_nearest(world, &(wd_filter){.near = &near}), near.of - 200);
    cr_assert_lt(wd_world_examined(world) - before, 200);
    cr_assert_eq(wd_filter_nearest(world, &(wd_filter){.all = {&red, 1}, .near = &near}), last);
    cr_assert_lt(wd_world_examined(world) - before, 8000);
}

static void list_rows(void *ids, const wd_batch *rows) {
    WD_EACH_ROW (row, rows) {
        wd_vector_push((wd_ids *)ids, rows->entities[row]);
    }
}

static wd_sort_key key_of(const wd_ordering *order, wd_entity entity) {
    return wd_sort_key_of(order, entity, wd_entity_get(world, entity, order->path.component));
}

static bool is_odd(void *context, wd_entity entity) {
    (void)context;
    return entity % 2;
}

static void page_by_brute_force(const wd_filter *filter, const wd_page *page, wd_ids *found) {
    WD_VECTOR(wd_sort_key) keys = {0};
    brute_force(filter, found);
    for (size_t i = 0; i < found->count; i++) {
        wd_sort_key key = key_of(page->order, found->items[i]);
        if (wd_sort_key_compare(&key, &page->after) > 0 &&
            (!page->accepts || is_odd(NULL, key.entity))) {
            wd_vector_push(&keys, key);
        }
    }
    wd_sort(keys.items, keys.count, sizeof *keys.items, wd_sort_key_compare);
    for (found->count = 0; found->count < WD_MIN(keys.count, page->most); found->count++) {
        found->items[found->count] = keys.items[found->count].entity;
    }
    wd_vector_free(&keys);
}

Test(search, a_page_of_a_sorted_result_agrees_with_brute_force_as_the_world_changes) {
    lattice = 1;
    set_scene(true, WD_F32, 2, 4000);
    wd_near near = near_of(place, 55);
    wd_condition most_teams = {path_to(team, ""), WD_MORE, .number = 2};
    const wd_filter filters[] = {{.none = {&blue, 1}},
                                 {.where = &most_teams, .where_count = 1, .near = &near}};
    const wd_ordering orders[] = {{.descends = false},
                                  {.path = path_to(team, ""), .descends = true},
                                  {.path = path_to(place, "x")},
                                  {.path = path_to(title, "")},
                                  {.path.component = place, .near = &near}};
    wd_ids found = {0}, expected = {0};
    size_t served = 0;
    for (size_t round = 0; round < 300; round++) {
        const wd_filter *filter = &filters[round % 2];
        wd_page page = {&orders[round / 60], .most = 400, .accepts = round % 3 ? NULL : is_odd};
        wd_world_begin(world);
        for (int changes = 0; changes < (round == 150 ? 3000 : 40); changes++) {
            change_one();
        }
        page.after = key_of(page.order, anyone());
        found.count = 0;
        if (wd_filter_page(world, filter, &page, list_rows, &found, &(size_t){0})) {
            page_by_brute_force(filter, &page, &expected);
            check(ids_equal(&found, &expected));
            served++;
        }
        (round != 150 && random_one_in(&seed, 3) ? wd_world_undo : wd_world_commit)(world);
    }
    cr_assert_gt(served, 200);
    wd_vector_free(&found);
    wd_vector_free(&expected);
    wd_vector_free(&everyone);
}

/* Each page changes a row that matches, and `hidden_changes` that do not. */
static size_t rows_to_page_through(size_t rows, bool is_ordered, int hidden_changes) {
    replace_world((wd_world_def){.exact_changes = true});
    for (size_t i = 0; i < rows; i++) {
        create({health, I32((int32_t)(i * 7919 % 1000))}, {red, NULL});
    }
    wd_ordering order = {.path = is_ordered ? path_to(health, "") : (wd_path){0}};
    wd_page page = {&order, key_of(&order, 1), .most = 100};
    size_t examined = 0;
    wd_ids found = {0};
    for (size_t i = 0; i < rows / page.most; i++) {
        found.count = 0;
        if (!wd_filter_page(world, &(wd_filter){.all = {&red, 1}}, &page, list_rows, &found,
                            &examined)) {
            examined += rows;
        } else if (found.count) {
            page.after = key_of(&order, found.items[found.count - 1]);
        }
        set(i + 1, {health, I32(-1)});
        for (int k = 0; k < hidden_changes; k++) {
            create({health, I32(k)});
        }
    }
    wd_vector_free(&found);
    return examined;
}

Test(search, paging_costs_as_the_rows_do_whatever_else_changes) {
    for (int is_ordered = 0; is_ordered < 2; is_ordered++) {
        size_t few = rows_to_page_through(3000, is_ordered, 0);
        cr_assert_lt(rows_to_page_through(30000, is_ordered, 0), 11 * few);
        cr_assert_eq(rows_to_page_through(3000, is_ordered, 1000), few);
    }
}
