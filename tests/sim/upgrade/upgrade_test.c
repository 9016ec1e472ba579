/* Upgrades, cuts and restores, in the steps of engine/group.h. Afterwards each purse must be in one
 * world, once, with the gold of the last edition. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "protocol/message.h"
#include "support/seeds.h"
#include "upgrade.h"

enum { CI_SEEDS = 8, USUAL_ODDS = 1500, MIDWAY_ODDS = 12, MOST_ROUNDS = 5000, LAST_GOLD = 1000 };

typedef struct label {
    char text[16];
} label;

static label label_of(uint64_t operation) {
    label made;
    snprintf(made.text, sizeof made.text, "point-%u", (unsigned)operation % 1000);
    return made;
}

static bool is_held(const world *self) {
    return self->engine && wd_engine_is_held(self->engine);
}

static bool are_held(land *self) {
    bool all = true;
    EACH_WORLD(one, self) {
        all &= is_held(one);
    }
    return all;
}

static bool is_settled(land *self) {
    bool all = true;
    EACH_WORLD(one, self) {
        all &= !is_held(one) || wd_engine_is_settled(one->engine);
    }
    return all;
}

static void hold(land *self, bool waits_for_mail) {
    for (int rounds = 0;
         !are_held(self) || !is_settled(self) || (waits_for_mail && self->parcels.count);
         rounds++) {
        REQUIRE(rounds < MOST_ROUNDS, "the worlds do not come to rest");
        EACH_WORLD(one, self) {
            if (one->engine && random_one_in(&self->random, 3)) {
                wd_engine_hold(one->engine);
            }
        }
        host_round(self);
    }
}

static void release(land *self) {
    self->crash_odds = self->crash_odds ? USUAL_ODDS : 0;
    EACH_WORLD(one, self) {
        if (one->engine) {
            wd_engine_release(one->engine);
        }
    }
}

static void upgrade(land *self) {
    wd_buffer answer = {0};
    wd_error error;
    hold(self, false);
    self->edition++;
    EACH_WORLD(one, self) {
        REQUIRE(wd_engine_try_reload(one->engine, &answer, &error), "%s", error.message);
    }
    self->tally->upgrades++;
    self->tally->upgrades_with_mail_in_flight += self->parcels.count > 0;
    self->crash_odds = self->crash_odds ? MIDWAY_ODDS : 0;
    EACH_WORLD(one, self) {
        REQUIRE(!is_held(one) || wd_engine_reload(one->engine, &answer, &error), "%s",
                error.message);
        host_round(self);
    }
    wd_buffer_free(&answer);
    release(self);
}

/* Returns whether every world has saved it. */
static bool take_cut(land *self, const char *name) {
    hold(self, false);
    self->tally->cuts++;
    self->tally->cuts_with_mail_in_flight += self->parcels.count > 0;
    EACH_WORLD(one, self) {
        wd_engine_snapshot(one->engine, name, (wd_bytes){0});
    }
    while (!is_settled(self)) {
        host_round(self);
    }
    bool is_whole = are_held(self);
    release(self);
    return is_whole;
}

static bool includes(const void *only, wd_bytes name) {
    (void)name;
    return !only;
}

static bool prepare(world *self, const wd_group_restore *restore) {
    wd_error error;
    self->restoring = wd_engine_begin_restore(self->engine, restore, &error);
    REQUIRE(self->restoring, "%s", error.message);
    self->successor =
        host_build_successor(self, restore->label, self->restoring->carried_over, &error);
    if (self->successor) {
        self->first = wd_engine_take_commit(self->successor);
        return true;
    }
    REQUIRE(restore->context && error.code == WD_CONFLICT, "%s", error.message);
    wd_engine_finish_host_request(self->engine, self->restoring, (wd_bytes){0}, &error);
    self->restoring = NULL;
    self->land->tally->restores_refused++;
    return false;
}

static void give_way(world *self) {
    wd_engine *successor = self->successor;
    host_write(self, self->first);
    wd_engine_commit_done(successor);
    self->successor = NULL;
    host_close(self);
    self->engine = successor;
}

/* Of all worlds, or of `only`, which is not forced. Returns whether it has left a new cut. */
static bool restore(land *self, uint64_t id, const char *name, const world *only) {
    label undo = label_of(id);
    wd_group_restore def = {id, name, false, undo.text, .includes = includes, .context = only};
    hold(self, !only);
    bool ok = true;
    EACH_WORLD(one, self) {
        ok &= (only && one != only) || prepare(one, &def);
    }
    self->crash_odds = MIDWAY_ODDS;
    EACH_WORLD(one, self) {
        ok &= (only && one != only) || one->restoring;
        if (one->restoring) {
            host_write(one, one->restoring->present);
        }
        host_round(self);
    }
    ok = ok && self->decisions[id] == UNDECIDED;
    self->decisions[id] = ok ? TO_COMMIT : TO_ABORT;
    EACH_WORLD(one, self) {
        if (one->restoring) {
            (ok ? give_way : host_close)(one);
        }
        host_round(self);
    }
    *(only ? &self->tally->restores_of_one : &self->tally->restores_of_all) += ok;
    release(self);
    return ok && !only;
}

static void play(land *self, uint32_t rounds) {
    while (rounds--) {
        host_round(self);
    }
}

static void operate(land *self) {
    WD_VECTOR(uint64_t) cuts = {0};
    for (uint64_t id = 0; id < MOST_OPERATIONS; id++) {
        uint32_t choice = random_below(&self->random, 10);
        bool leaves_cut = false;
        trail_note("host", LIST(natural(id), natural(choice)));
        trail_count();
        if (choice == 0 && self->edition < LAST_EDITION) {
            upgrade(self);
        } else if (choice < 5 || cuts.count == 0) {
            leaves_cut = take_cut(self, label_of(id).text);
        } else if (choice < 8) {
            uint64_t cut = cuts.items[random_below(&self->random, cuts.count)];
            leaves_cut = restore(self, id, label_of(cut).text, NULL);
        } else {
            restore(self, id, label_of(cuts.items[cuts.count - 1]).text,
                    &self->worlds[random_below(&self->random, WORLD_COUNT)]);
        }
        if (leaves_cut) {
            wd_vector_push(&cuts, id);
        }
        play(self, random_below(&self->random, random_one_in(&self->random, 2) ? 10 : 150));
    }
    wd_vector_free(&cuts);
}

static value ask(world *self, const char *method, value args) {
    wd_session *session = wd_session_open(self->engine, NULL, NULL);
    wd_session_receive(
        session, trail_note(self->name, LIST(natural(WD_REQUEST), natural(1), text(method), args)));
    value reply;
    for (int rounds = 0;
         !unpack_next(wd_buffer_bytes(wd_session_output(session)), &(size_t){0}, &reply);
         rounds++) {
        REQUIRE(rounds < MOST_ROUNDS, "%s has no reply", method);
        host_round(self->land);
    }
    REQUIRE(is_nil(item(reply, 2)), "%s fails: %s", method, shown(reply));
    value result = *keep(item(reply, 3));
    wd_session_release(session);
    return result;
}

static void count_purses(land *self) {
    unsigned seen[WORLD_COUNT * PURSES_EACH] = {0};
    EACH_WORLD(one, self) {
        self->tally->failures_retried += natural_of(ask(one, "retry_failures", LIST(text("all"))));
        value rows = get(ask(one, "query", parsed("[{all: [\"Purse\"]}]")), "rows");
        for (size_t i = 0; i < size_of(rows); i++) {
            value purse = get(item(item(rows, i), 1), "Purse");
            REQUIRE(natural_of(get(purse, "gold")) == LAST_GOLD, "%s has %s", one->name,
                    shown(purse));
            seen[natural_of(get(purse, "number"))]++;
        }
    }
    for (size_t number = 0; number < WD_COUNT(seen); number++) {
        REQUIRE(seen[number] == 1, "there are %u of the purse %zu", seen[number], number);
    }
}

static void run_seed(uint64_t seed, tally *counts) {
    trail_begin(seed);
    land self = {.random = seed,
                 .crash_odds = USUAL_ODDS,
                 .edition = 1,
                 .worlds = {{&self, "north"}, {&self, "south"}, {&self, "west"}},
                 .tally = counts};
    operate(&self);
    while (self.edition < LAST_EDITION) {
        upgrade(&self);
        play(&self, 150);
    }
    self.crash_odds = 0;
    play(&self, 100);
    EACH_WORLD(one, &self) {
        ask(one, "set", parsed("[{all: [\"Bank\"]}, {Bank: {is_closed: true}}]"));
    }
    play(&self, 500);
    count_purses(&self);
    host_free(&self);
    values_free();
}

Test(upgrade, every_purse_outlasts_upgrades_and_restores_with_mail_in_flight) {
    tally counts = {0};
    for (uint64_t seed = seeds_first(); seed < seeds_end(CI_SEEDS); seed++) {
        run_seed(seed, &counts);
    }
    bool is_enough = seeds_end(CI_SEEDS) - seeds_first() >= CI_SEEDS;
#define REPORT(name)                                                                               \
    fprintf(stderr, "%-32s %" PRIu64 "\n", #name, counts.name);                                    \
    cr_expect(counts.name || !is_enough, "there were no " #name);
    UPGRADE_EVENTS(REPORT)
    fprintf(stderr, "%" PRIu64 " operations\n", trail_operations());
}
