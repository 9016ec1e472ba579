/* A block whose rows all change keeps one stamp for them. Nobody may be able to tell. */
#include <inttypes.h>

#include "support.h"
#include "support/random.h"
#include "support/seeds.h"
#include "world/changes.h"

WORLD_SUITE(whole_blocks);

enum { ROUNDS = 60 };

/* By an entity's place in `all`. */
typedef struct history {
    int changed_in[MANY]; /* the round */
    bool is_dead[MANY];
} history;

static const wd_entity *all;
static history past;
static uint64_t state;

static void change_all_but(size_t spared, int round) {
    wd_iter *iter = wd_iter_begin(query_of(health));
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        int32_t *values = wd_iter_write(iter, health);
        WD_EACH_ROW (row, batch) {
            values[row] += batch->entities[row] != all[spared];
        }
    }
    assert_ok(wd_iter_end(iter, &error));
    for (size_t i = 0; i < MANY; i++) {
        past.changed_in[i] = i == spared ? past.changed_in[i] : round;
    }
}

static void act(int round) {
    size_t one = random_below(&state, MANY);
    uint32_t kind = random_below(&state, 40);
    if (kind < 8) {
        change_all_but(one, round);
    } else if (past.is_dead[one]) {
        return;
    } else if (kind < 20) {
        set(all[one], {health, I32(health_of(all[one]) + 1)});
        past.changed_in[one] = round;
    } else if (kind < 30) {
        has(all[one], position) ? unset(all[one], position) : add(all[one], {position, NULL});
    } else {
        /* Now and then most of them, from the end, so that the table shrinks into a whole block. */
        for (size_t i = MANY; i-- > 0;) {
            if (!past.is_dead[i] && (i == one || (kind == 39 && i >= one / 8))) {
                destroy(all[i]);
                past.is_dead[i] = true;
            }
        }
    }
}

static void play_round(int round) {
    history before = past;
    bool is_undone = random_one_in(&state, 3);
    wd_world_begin(world);
    for (uint32_t left = 1 + random_below(&state, 3); left; left--) {
        act(round);
    }
    (is_undone ? wd_world_undo : wd_world_commit)(world);
    past = is_undone ? before : past;
    wd_world_tidy(world);
    wd_world_validate(world);
}

static void assert_changes_since(wd_mark mark, int round, uint64_t seed) {
    wd_ids listed = {0};
    wd_changes_list(world, health, mark, &listed);
    wd_ids_sort(&listed);
    size_t next = 0;
    for (size_t i = 0; i < MANY; i++) {
        bool expected = !past.is_dead[i] && past.changed_in[i] >= round;
        bool is_listed = next < listed.count && listed.items[next] == all[i];
        next += is_listed;
        if (is_listed != expected || wd_entity_changed(world, all[i], health, mark) != expected) {
            cr_assert_fail("seed %" PRIu64 ": entity %zu since round %d", seed, i, round);
        }
    }
    wd_vector_free(&listed);
}

Test(whole_blocks, changes_stay_exact_through_moves_undo_shrinking_and_the_stamps_wrap) {
    for (uint64_t seed = seeds_first(); seed < seeds_end(40); seed++) {
        replace_world((wd_world_def){.exact_changes = true});
        all = populate();
        past = (history){0};
        state = seed;
        wd_changes_skip(world, (UINT64_C(1) << 31) - ROUNDS);
        wd_mark marks[ROUNDS];
        for (int round = 1; round < ROUNDS; round++) {
            marks[round] = wd_world_mark(world);
            play_round(round);
            int earlier = 1 + (int)random_below(&state, (size_t)round);
            assert_changes_since(marks[round], round, seed);
            assert_changes_since(marks[earlier], earlier, seed);
        }
    }
}
