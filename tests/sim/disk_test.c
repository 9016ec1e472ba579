#include <criterion/criterion.h>
#include <inttypes.h>

#include "base/map.h"
#include "sim.h"

TestSuite(disk, .timeout = 300);

static bool failed_with(const wd_message *reply, const char *code) {
    return wd_object_equals_text(wd_object_get(reply->error, "code"), code);
}

Test(disk, a_reply_waits_for_the_disk_and_the_tick_does_not) {
    sim world = {.def.tick_rate_hz = 10};
    sim_start(&world);
    wd_session *writer = wd_session_open(world.engine, NULL, NULL),
               *reader = wd_session_open(world.engine, NULL, NULL);
    world.disk_is_stuck = true;
    sim_send(&world, writer, "create", "[{}]");
    sim_run(&world, 5000 * MS);
    cr_assert_eq(world.system_runs, 50);
    cr_assert_not(sim_take(&world, writer, &(wd_message){0}));
    sim_send(&world, reader, "count", "[{}]");
    cr_assert_eq(sim_await(&world, reader)->via.u64, 1);

    world.disk_is_stuck = false;
    cr_assert_eq(sim_await(&world, writer)->via.u64, 1);
    sim_free(&world);
}

Test(disk, writes_are_refused_while_it_is_far_behind) {
    sim world = {0};
    sim_start(&world);
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    world.disk_is_stuck = true;
    sim_run(&world, 12000 * MS);
    sim_send(&world, session, "create", "[{}]");
    sim_run(&world, 100 * MS);
    wd_message reply;
    cr_assert(sim_take(&world, session, &reply) && failed_with(&reply, "overloaded"));

    world.disk_is_stuck = false;
    sim_send(&world, session, "create", "[{}]");
    cr_assert_eq(sim_await(&world, session)->via.u64, 1);
    sim_free(&world);
}

Test(disk, an_id_that_was_seen_but_never_saved_is_not_used_again) {
    sim world = {.def.paused = true};
    sim_start(&world);
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    world.disk_is_stuck = true;
    sim_send(&world, session, "join", "['main', {'ack': 'applied'}]");
    sim_send(&world, session, "create", "[{}]");
    sim_await(&world, session);
    uint64_t seen = sim_await(&world, session)->via.u64;
    sim_crash(&world);

    world.disk_is_stuck = false;
    sim_start(&world);
    session = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, session, "count", "[{}]");
    cr_assert_eq(sim_await(&world, session)->via.u64, 0);
    sim_send(&world, session, "create", "[{}]");
    cr_assert_gt(sim_await(&world, session)->via.u64, seen);
    sim_free(&world);
}

typedef struct storm {
    sim world;
    wd_session *session;
    uint64_t random;
    uint64_t entities[16];
} storm;

static unsigned below(storm *self, unsigned bound) {
    return (unsigned)(wd_hash_mix(wd_hash_mix(++self->random)) % bound);
}

static void send_at_random(storm *self) {
    sim *world = &self->world;
    wd_session *to = self->session;
    uint64_t a = self->entities[below(self, 16)], b = self->entities[below(self, 16)];
    unsigned n = below(self, 100);
    switch (below(self, 12)) {
    case 0:
    case 1: sim_send(world, to, "create", "[{'At': {'x': %u}, 'Offset': {'x': 1}}]", n); break;
    case 2: sim_send(world, to, "destroy", "[%" PRIu64 "]", a); break;
    case 3:
        sim_send(world, to, "set", "[%" PRIu64 ", {'Name': 'n%u', 'At': {'x': %u}}]", a, n, n);
        break;
    case 4: sim_send(world, to, "set", "[{'all': ['Elf']}, {'Late': {'a': %u}}]", n); break;
    case 5:
        sim_send(world, to, n % 2 ? "add" : "remove", "[%" PRIu64 ", ['Elf', 'Name']]", a);
        break;
    case 6: sim_send(world, to, "attach", "[%" PRIu64 ", %" PRIu64 "]", a, b); break;
    case 7:
        sim_send(world, to, "send", "[%" PRIu64 ", 'm', %u, {'seconds': 9, 'timer': 't%u'}]", a, n,
                 n % 3);
        break;
    case 8: sim_send(world, to, "cancel", "[%" PRIu64 ", 't%u']", a, n % 3); break;
    case 9:
        sim_send(world, to, "batch", "[[['destroy', [%" PRIu64 "]], ['get', [%" PRIu64 "]]]]", a,
                 b);
        break;
    case 10:
        sim_send(world, to, "register", "['Late', {'a': '%s'}, {'save': 'snapshot'}]",
                 n % 2 ? "u8" : "u32");
        break;
    default: sim_send(world, to, n < 20 ? "snapshot" : "step", "[]"); break;
    }
    wd_message reply;
    while (!sim_take(world, to, &reply)) {
        sim_round(world);
    }
    /* A refusal may not have waited for the disk, and its tick counts in the fingerprint. */
    if (!wd_object_is_nil(reply.error)) {
        sim_send(world, to, "batch", "[[]]");
        sim_await(world, to);
    }
    if (wd_object_is(reply.result, MSGPACK_OBJECT_POSITIVE_INTEGER) &&
        wd_entity_alive(wd_runtime_world(wd_engine_runtime(world->engine)),
                        reply.result->via.u64)) {
        self->entities[below(self, 16)] = reply.result->via.u64;
    }
}

static uint64_t fingerprint(storm *self) {
    wd_bytes hash = {0};
    sim_send(&self->world, self->session, "hash", "[]");
    cr_assert(wd_object_text(sim_await(&self->world, self->session), &hash));
    sim_send(&self->world, self->session, "stats", "[]");
    const msgpack_object *stats = sim_await(&self->world, self->session);
    return wd_hash_bytes(hash, wd_object_get(stats, "messages")->via.u64 << 32 |
                                   wd_runtime_moment(wd_engine_runtime(self->world.engine))->tick);
}

Test(disk, whatever_was_acknowledged_is_there_after_a_crash) {
    static const char *const schema[] = {"['Offset', {'x': 'f32'}]",
                                         "['At', 'Offset', {'offset': 'Offset'}]",
                                         "['Name', 'string']", "['Elf', {}]"};
    for (uint64_t seed = 1; seed <= 20; seed++) {
        storm self = {.world.def.paused = true, .random = seed << 32};
        sim_start(&self.world);
        self.session = wd_session_open(self.world.engine, NULL, NULL);
        for (size_t i = 0; i < WD_COUNT(schema); i++) {
            sim_send(&self.world, self.session, "register", "%s", schema[i]);
            sim_await(&self.world, self.session);
        }
        for (int crashes = 0; crashes < 10; crashes++) {
            for (unsigned left = below(&self, 60); left; left--) {
                send_at_random(&self);
            }
            uint64_t before = fingerprint(&self);
            sim_crash(&self.world);
            sim_start(&self.world);
            self.session = wd_session_open(self.world.engine, NULL, NULL);
            cr_assert_eq(fingerprint(&self), before, "seed %" PRIu64 ", crash %d", seed, crashes);
        }
        sim_free(&self.world);
    }
}
