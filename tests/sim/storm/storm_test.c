/* The protocol's promises are checked all through a storm of faults. Once it is over, every request
 * must be answered, every letter delivered, and every copy right. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "storm.h"
#include "support/seeds.h"

enum { CI_SEEDS = 12, STORM_SECONDS = 40, CALM_SECONDS = 30 };

#define EACH_WORLD(one, self)                                                                      \
    for (world *one = (self)->worlds; one < (self)->worlds + WORLD_COUNT; one++)
#define EACH_CLIENT(one, home)                                                                     \
    for (client *one = (home)->clients; one < (home)->clients + CLIENT_COUNT; one++)

static void pass_time(storm *self) {
    bool stalls = strikes(self, 1000);
    self->now_ns += below(self, stalls ? 3000 : 20) * MS;
    self->tally->clock_stalls += stalls;
    /* Either way, but never so far that a retry key would rightly expire. */
    if (strikes(self, 500)) {
        self->clock_error_seconds = (double)below(self, 400) - 200;
        self->tally->clock_jumps++;
    }
}

static void play_round(storm *self) {
    EACH_WORLD(home, self) {
        host_round(home);
        EACH_CLIENT(one, home) {
            network_round(one);
        }
    }
    post_carry(self);
    values_sweep();
}

static const record *latest(const world *self) {
    return &self->records.items[self->records.count - 1];
}

static bool is_answered(storm *self) {
    bool all = true;
    EACH_WORLD(home, self) {
        EACH_CLIENT(one, home) {
            all &= traffic_is_settled(one);
        }
    }
    return all;
}

static bool is_delivered(storm *self) {
    bool all = self->parcels.count == 0;
    EACH_WORLD(from, self) {
        all &= latest(from)->bounces_out == 0;
        EACH_WORLD(to, self) {
            all &=
                latest(from)->posted[to - self->worlds] == latest(to)->taken[from - self->worlds];
        }
    }
    return all;
}

static bool is_copied(storm *self) {
    bool all = true;
    EACH_WORLD(home, self) {
        EACH_CLIENT(one, home) {
            all &= digest_of_copy(&one->link.copy) == latest(home)->digests[one->link.view];
        }
    }
    return all;
}

static void await(storm *self, bool (*holds)(storm *self), const char *failure) {
    for (uint64_t end_ns = self->now_ns + CALM_SECONDS * SECONDS; !holds(self); play_round(self)) {
        REQUIRE(self->now_ns < end_ns, "%d seconds after the last fault, %s", CALM_SECONDS,
                failure);
        pass_time(self);
    }
}

static void control_all(storm *self, const char *method) {
    EACH_WORLD(home, self) {
        traffic_control(home->clients, method);
    }
    await(self, is_answered, "a request has no reply");
}

static bool is_ticking(storm *self) {
    bool all = true;
    EACH_WORLD(home, self) {
        all &= latest(home)->runs >= home->runs_before + TICK_RATE_HZ;
    }
    return all;
}

static void check_paused_writes(storm *self) {
    EACH_WORLD(home, self) {
        home->runs_before = latest(home)->runs;
        traffic_stamp(home->clients);
    }
    for (int rounds = 0; !is_answered(self); rounds++) {
        REQUIRE(rounds < 100, "a write to a paused world waits for time to pass");
        play_round(self);
    }
    EACH_WORLD(home, self) {
        REQUIRE(latest(home)->runs == home->runs_before, "a paused world ran its systems");
    }
}

static void check_recovery(storm *self) {
    self->has_faults = self->has_traffic = false;
    /* Stalled sockets drain, and those that were closed meanwhile come back. */
    for (uint64_t end_ns = self->now_ns + 5 * SECONDS; self->now_ns < end_ns; play_round(self)) {
        pass_time(self);
    }
    await(self, is_answered, "a request has no reply");
    control_all(self, "resume");
    EACH_WORLD(home, self) {
        home->runs_before = latest(home)->runs;
    }
    await(self, is_ticking, "a world stands still");
    await(self, is_delivered, "a letter is missing");
    control_all(self, "pause");
    check_paused_writes(self);
    await(self, is_copied, "a copy is out of date");
    EACH_WORLD(home, self) {
        EACH_CLIENT(one, home) {
            traffic_check_trades(one);
        }
        for (size_t i = 0; i < WORLD_COUNT; i++) {
            self->tally->letters += latest(home)->taken[i];
        }
    }
}

static void run_seed(uint64_t seed, tally *counts) {
    trail_begin(seed);
    storm self = {.random = seed,
                  .has_faults = true,
                  .has_traffic = true,
                  .worlds = {{.name = "north"}, {.name = "south"}, {.name = "west"}},
                  .tally = counts};
    EACH_WORLD(home, &self) {
        home->storm = &self;
        EACH_CLIENT(one, home) {
            *one = (client){.world = home, .number = (size_t)(one - home->clients)};
        }
    }
    while (self.now_ns < STORM_SECONDS * SECONDS) {
        pass_time(&self);
        play_round(&self);
    }
    check_recovery(&self);
    EACH_WORLD(home, &self) {
        host_free(home);
    }
    for (size_t i = 0; i < self.parcels.count; i++) {
        wd_buffer_free(&self.parcels.items[i]->bytes);
        free(self.parcels.items[i]);
    }
    wd_vector_free(&self.parcels);
    values_free();
}

Test(storm, the_promises_hold_through_faults_and_all_goes_on_after) {
    tally counts = {0};
    for (uint64_t seed = seeds_first(); seed < seeds_end(CI_SEEDS); seed++) {
        run_seed(seed, &counts);
    }
    bool is_enough = seeds_end(CI_SEEDS) - seeds_first() >= CI_SEEDS;
#define REPORT(name)                                                                               \
    fprintf(stderr, "%-28s %" PRIu64 "\n", #name, counts.name);                                    \
    cr_expect(counts.name || !is_enough, "there were no " #name);
    STORM_EVENTS(REPORT)
    fprintf(stderr, "%" PRIu64 " operations\n", trail_operations());
}
