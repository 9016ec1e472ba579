/* Random steps on a world and on the model, which must agree.
 *
 * A failure names its seed. WORLDD_SEED replays that one, and WORLDD_SEEDS tries more than usual.
 */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "bridge.h"
#include "support/images.h"
#include "support/random.h"
#include "world/edit.h"
#include "world/entity.h"
#include "worldd/cache.h"

enum { DEEPEST_NESTING = 4, MOST_CACHED = 12, BULK = 40 };

/* A moment to ask about later. */
typedef struct moment {
    wd_mark mark;
    model *seen;
    bool is_exact; /* nothing since has made the world report more than the model wrote */
} moment;

static uint64_t seed, state;
static size_t steps_taken, population;
static wd_world_def def;
static wd_world *world, *replica;
static wd_cursor replicated;
static model *mirror;
static moment marked;
static unsigned nesting, begins;

_Noreturn void disagree(const char *file, int line, const char *what) {
    cr_assert_fail("seed %" PRIu64 ", step %zu: %s:%d: %s", seed, steps_taken, file, line, what);
    abort();
}

static uint32_t below(size_t bound) {
    return random_below(&state, bound);
}

static bool one_in(size_t odds) {
    return random_one_in(&state, odds);
}

static unsigned registered_parts(void) {
    return BIT(GUEST) - 1 + (mirror->components[GUEST] ? BIT(GUEST) : 0);
}

static part any_part(void) {
    return below(mirror->components[GUEST] ? PARTS : GUEST);
}

static unsigned some_parts(void) {
    unsigned parts = one_in(2) ? BIT(any_part()) : below(BIT(PARTS)) & registered_parts();
    return one_in(4) ? parts : parts & ~BIT(CROWN);
}

/* Mostly a living one, often among the first few so that changes meet; else a recent id. */
static wd_entity any_entity(void) {
    if (mirror->count == 0 || one_in(10)) {
        wd_entity next = wd_world_next_id(world), back = below(8);
        return next > back ? next - back : next;
    }
    return mirror->entities[below(one_in(2) ? WD_MIN(mirror->count, 8) : mirror->count)].id;
}

static op any_op(void) {
    static const op_kind kinds[] = {SET,    SET,    SET,    ADD,    REMOVE, REMOVE,
                                    ATTACH, ATTACH, DETACH, CREATE, CREATE};
    op change = {kinds[below(WD_COUNT(kinds))], 0, 0, 0, 0};
    change.entity = any_entity();
    change.parent = any_entity();
    change.parts = some_parts();
    change.value = change.kind == ATTACH ? (int)below(3) : (int)below(VALUES + 1) + DEFAULT;
    if (change.kind == CREATE && (mirror->count >= population || one_in(4))) {
        change.kind = DESTROY;
    }
    return change;
}

static model_filter any_filter(void) {
    model_filter filter = {.centre = any_entity()};
    filter.all = one_in(2) ? BIT(any_part()) : 0;
    filter.any = one_in(3) ? some_parts() : 0;
    filter.none = one_in(3) ? BIT(any_part()) : 0;
    filter.team = one_in(4) ? (int)below(VALUES) : -1;
    filter.below = one_in(6) ? (int)below(VALUES) : -1;
    filter.radius = one_in(4) ? (int)below(10) : -1;
    return filter;
}

static bool exists(wd_entity entity) {
    for (size_t i = 0; i < mirror->queued; i++) {
        if (mirror->queue[i].kind == CREATE && mirror->queue[i].entity == entity) {
            return true;
        }
    }
    return model_find(mirror, entity) != NULL;
}

static void change_while_iterating(op change) {
    bool waits = wd_entity_queued(world, change.entity);
    bool known = exists(change.entity) && (change.kind != ATTACH || exists(change.parent));
    wd_code code = bridge_apply(world, mirror, &change);
    AGREE(code == (known || change.kind == CREATE ? WD_OK : WD_NO_SUCH_ENTITY));
    if (code != WD_OK) {
        return;
    }
    if (change.kind == SET && !waits) {
        op now = change;
        now.parts &= model_find(mirror, change.entity)->parts;
        AGREE(model_apply(mirror, &now) == WD_OK);
        change.kind = ADD;
    }
    mirror->queue[mirror->queued++] = change;
}

static void change_one(void) {
    op change = any_op();
    if (!wd_world_iterating(world)) {
        wd_code code = bridge_apply(world, mirror, &change);
        AGREE(code == model_apply(mirror, &change));
    } else if (mirror->queued < MOST_QUEUED) {
        change_while_iterating(change);
    }
}

static void write_through_a_reference(void) {
    wd_entity id = any_entity();
    part written = one_in(2) ? PLACE : TEAM;
    model_entity *entity = model_find(mirror, id);
    void *value = wd_entity_ref(world, id, mirror->components[written]);
    AGREE(!value == !(entity && entity->parts & BIT(written)));
    if (value) {
        model_write(mirror, entity, written, (entity->values[written] + 1) % VALUES);
        bridge_encode(world, mirror, written, entity->values[written], value);
    }
}

static void create_many(size_t count) {
    wd_entity made[MOST_ENTITIES];
    op change = {CREATE, .parts = (some_parts() & ~BIT(CROWN)) | BIT(PLACE), .value = DEFAULT};
    wd_value columns[PARTS];
    size_t column_count = 0;
    for (part each = 0; each < PARTS; each++) {
        columns[column_count] = (wd_value){mirror->components[each], NULL};
        column_count += change.parts >> each & 1;
    }
    AGREE(wd_entity_create_many(world, columns, column_count, count, made, NULL));
    for (size_t i = 0; i < count; i++) {
        change.entity = made[i];
        AGREE(model_apply(mirror, &change) == WD_OK);
    }
}

static void step(void);

static void nested_steps(size_t most) {
    nesting++;
    for (size_t count = below(most + 1); count; count--) {
        step();
    }
    nesting--;
}

static void begin_and_end(void) {
    model *before = model_copy(mirror);
    wd_mark mark_before = marked.mark;
    wd_world_begin(world);
    begins++;
    nested_steps(8);
    begins--;
    if (one_in(2)) {
        wd_world_commit(world);
    } else {
        wd_world_undo(world);
        model_restore(mirror, before);
        marked.is_exact &= marked.mark == mark_before;
    }
    free(before);
}

static void write_rows(const wd_batch *batch, part written, uint8_t *column, size_t odds) {
    size_t size = wd_type_size_bytes(wd_component_type(world, mirror->components[written]));
    WD_EACH_ROW (row, batch) {
        if (column && one_in(odds)) {
            int value = (int)below(VALUES);
            bridge_encode(world, mirror, written, value, column + row * size);
            model_write(mirror, model_find(mirror, batch->entities[row]), written, value);
            /* Written twice, it may end where it began, which the model would count. */
            marked.is_exact &= odds == 1;
        }
    }
}

static void end_iteration(wd_iter *iter) {
    wd_error error;
    wd_code code = wd_iter_end(iter, &error) ? WD_OK : error.code;
    size_t queued = mirror->queued, skipped;
    if (!wd_world_iterating(world)) {
        mirror->queued = 0;
        AGREE(code == model_apply_all(mirror, mirror->queue, queued, &skipped));
    }
}

static void iterate_and_change(void) {
    static const part writable[] = {NUMBER, PLACE, TEAM};
    model_filter filter = any_filter();
    real_filter real;
    bridge_filter(world, mirror, &filter, &real);
    part written = writable[below(WD_COUNT(writable))];
    wd_iter *iter = wd_iter_begin_filter(world, &real.filter);
    for (const wd_batch *batch; !one_in(12) && (batch = wd_iter_next(iter));) {
        uint8_t *column = one_in(4) ? NULL : wd_iter_write(iter, mirror->components[written]);
        write_rows(batch, written, column, one_in(2) ? 1 : 20);
        if (one_in(3)) {
            nested_steps(3);
            write_rows(batch, written, column, 20);
        }
    }
    end_iteration(iter);
}

static void record(wd_cache *cache, op *change, part chosen) {
    real_value value = {0};
    change->parts = BIT(chosen);
    if (change->kind == CREATE) {
        *change = (op){CREATE, .entity = wd_cache_create(cache)};
    } else if (change->kind == DESTROY) {
        wd_cache_destroy(cache, change->entity);
    } else if (change->kind == REMOVE) {
        AGREE(wd_cache_unset(cache, change->entity, mirror->components[chosen], NULL));
    } else {
        *change = (op){SET, change->entity, 0, BIT(chosen), (int)below(VALUES)};
        bridge_encode(world, mirror, chosen, change->value, &value);
        AGREE(wd_cache_set(cache, change->entity, mirror->components[chosen], &value, NULL));
        bridge_release(chosen, &value);
    }
}

static void use_a_cache(void) {
    wd_cache *cache = wd_cache_make(world);
    op recorded[MOST_CACHED], resolved[MOST_CACHED];
    size_t count = below(MOST_CACHED), skipped = 0, expected_skips;
    for (size_t i = 0; i < count; i++) {
        recorded[i] = any_op();
        /* An id that is not handed out yet could go to one that this cache creates. */
        recorded[i].entity -= recorded[i].entity == wd_world_next_id(world);
        recorded[i].entity = i && one_in(3) ? recorded[below(i)].entity : recorded[i].entity;
        record(cache, &recorded[i], any_part());
    }
    for (size_t applies = 1 + below(2); applies; applies--) {
        wd_error error;
        wd_code code = wd_cache_apply(cache, &skipped, &error) ? WD_OK : error.code;
        for (size_t i = 0; i < count; i++) {
            wd_entity created = wd_cache_created(cache, recorded[i].entity);
            resolved[i] = recorded[i];
            resolved[i].entity = created ? created : recorded[i].entity;
        }
        AGREE(code == model_apply_all(mirror, resolved, count, &expected_skips));
        AGREE(code != WD_OK || skipped == expected_skips);
    }
    wd_cache_free(cache);
}

static void edit_the_schema(void) {
    wd_component guest = mirror->components[GUEST];
    if (one_in(4) && mirror->number_type + 1 < NUMBER_TYPES) {
        mirror->number_type++;
        AGREE(bridge_register(world, mirror, NUMBER) == mirror->components[NUMBER]);
    } else if (!guest) {
        mirror->tags = BIT(RED) | BIT(BLUE) | (one_in(2) ? BIT(GUEST) : 0);
        mirror->components[GUEST] = bridge_register(world, mirror, GUEST);
    } else {
        for (size_t i = one_in(2) ? mirror->count : 0; i < mirror->count; i++) {
            op change = {REMOVE, mirror->entities[i].id, .parts = BIT(GUEST)};
            AGREE(bridge_apply(world, mirror, &change) == model_apply(mirror, &change));
        }
        bool gone = wd_component_unregister(world, guest, NULL);
        AGREE(gone == (model_holders(mirror, GUEST) == 0));
        mirror->components[GUEST] = gone ? 0 : guest;
    }
    wd_world_destroy(replica);
    replica = NULL;
}

/* Whatever differs from what the mark saw is reported, and with exact changes nothing else is. */
static void compare_changes(void) {
    for (size_t i = 0; marked.seen && i < mirror->count; i++) {
        const model_entity *now = &mirror->entities[i], *then = model_find(marked.seen, now->id);
        for (part each = 0; each <= CROWN; each++) {
            bool changed = wd_entity_changed(world, now->id, mirror->components[each], marked.mark);
            bool held = now->parts & BIT(each);
            AGREE(changed || !held ||
                  (then && then->parts & BIT(each) && then->values[each] == now->values[each]));
            AGREE(!changed || !marked.is_exact ||
                  (held && now->written_at[each] > marked.seen->clock));
        }
    }
}

static void mark(void) {
    compare_changes();
    free(marked.seen);
    marked = (moment){wd_world_mark(world), model_copy(mirror), def.exact_changes};
}

static wd_world *make_world(void) {
    wd_world *made = wd_world_create(&def);
    wd_field_def axes[] = {{.name = "x", .type = "f32"}, {.name = "y", .type = "f32"}};
    AGREE(wd_type_define(made, &(wd_type_def){"Vec2", axes, .field_count = 2}, NULL));
    AGREE(wd_type_define(made, &(wd_type_def){.name = "Tag"}, NULL));
    for (part each = 0; each < (mirror->components[GUEST] ? PARTS : GUEST); each++) {
        mirror->components[each] = bridge_register(made, mirror, each);
    }
    return made;
}

static void compare(wd_world *real) {
    model_filter filter = any_filter();
    compare_matches(real, mirror, &filter);
    compare_children(real, mirror, any_entity());
    compare_entities(real, mirror);
}

static void replicate(void) {
    wd_image image = {0};
    if (!replica || one_in(20) || !wd_image_write_changes(&image, world, replicated, NULL)) {
        wd_world_destroy(replica);
        replica = make_world();
        wd_image_write_world(&image, world);
    }
    replicated = wd_changes_now(world);
    AGREE(apply_image(replica, &image));
    wd_image_free(&image);
    compare(replica);
}

/* As a restart does: the copy carries on. */
static void take_over_from_the_replica(void) {
    replicate();
    wd_world_destroy(world);
    world = replica;
    replica = NULL;
    free(marked.seen);
    marked = (moment){0};
}

static void step_at_rest(void) {
    switch (below(12)) {
    case 0: wd_world_tidy(world); break;
    case 1: take_over_from_the_replica(); break;
    case 2:
        wd_world_skip_ids(world, wd_world_next_id(world) + ((uint64_t)below(4) << below(34)));
        break;
    case 3:
        wd_changes_skip(world, below(UINT32_MAX));
        marked.is_exact = false;
        break;
    default: replicate(); break;
    }
}

static void step(void) {
    bool may_nest = nesting < DEEPEST_NESTING, is_iterating = wd_world_iterating(world);
    uint32_t roll = below(100);
    steps_taken++;
    if (roll < 8 && may_nest) {
        begin_and_end();
    } else if (roll < 14 && may_nest) {
        iterate_and_change();
    } else if (roll < 18 && !is_iterating) {
        use_a_cache();
    } else if (roll < 19 && !is_iterating) {
        edit_the_schema();
    } else if (roll < 20 && !is_iterating && mirror->count < population) {
        create_many(below(BULK));
    } else if (roll < 25 && !is_iterating && !begins) {
        step_at_rest();
    } else if (roll < 30) {
        write_through_a_reference();
    } else if (roll < 34) {
        mark();
    } else if (roll < 42) {
        compare(world);
    } else {
        change_one();
    }
}

static void run(size_t steps) {
    state = seed;
    steps_taken = 0;
    def = (wd_world_def){.limits.family_depth = DEEPEST_FAMILY,
                         .exact_changes = seed % 3 != 0,
                         .portable = seed % 2};
    mirror = WD_NEW(model);
    mirror->tags = BIT(RED) | BIT(BLUE);
    world = make_world();
    create_many(population);
    while (steps_taken < steps) {
        step();
    }
    mark();
    replicate();
    compare(world);
    wd_world_destroy(world);
    wd_world_destroy(replica);
    replica = NULL;
    free(mirror);
    free(marked.seen);
    marked = (moment){0};
}

static void run_seeds(size_t entities, uint64_t seeds, size_t steps) {
    const char *only = getenv("WORLDD_SEED"), *more = getenv("WORLDD_SEEDS");
    population = entities;
    seed = only ? strtoull(only, NULL, 10) : 1;
    uint64_t last = only ? seed : more ? strtoull(more, NULL, 10) : seeds;
    for (; seed <= last; seed++) {
        run(steps);
    }
}

TestSuite(model, .timeout = 900);

Test(model, a_few_entities_whose_changes_often_meet) {
    run_seeds(12, 60, 2000);
}

Test(model, enough_for_a_grid) {
    run_seeds(150, 18, 2000);
}

Test(model, several_batches_in_one_table) {
    run_seeds(1200, 6, 1500);
}
