/* Requests from several connections that meet in one tick, which sockets cannot arrange. */
#include <criterion/criterion.h>

#include "sim.h"

TestSuite(order, .timeout = 300);

Test(order, a_write_to_what_another_client_just_destroyed_misses_a_third_clients_entity) {
    sim world = {.def.tick_rate_hz = 10};
    sim_start(&world);
    wd_session *killer = wd_session_open(world.engine, NULL, NULL),
               *poisoner = wd_session_open(world.engine, NULL, NULL),
               *maker = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, maker, "register", "['Poison', 'u8']");
    sim_await(&world, maker);
    sim_send(&world, maker, "create", "[{}]");
    int doomed = (int)sim_await(&world, maker)->via.u64;

    uint64_t tick = wd_runtime_moment(wd_engine_runtime(world.engine))->tick;
    sim_send(&world, killer, "destroy", "[%d]", doomed);
    sim_send(&world, poisoner, "add", "[%d, {'Poison': 3}]", doomed);
    sim_send(&world, maker, "create", "[{}]");
    int made = (int)sim_await(&world, maker)->via.u64;
    cr_assert_eq(wd_runtime_moment(wd_engine_runtime(world.engine))->tick, tick + 1);

    wd_message reply;
    cr_assert(sim_take(&world, killer, &reply));
    cr_assert_eq(reply.result->via.u64, 1);
    cr_assert(sim_take(&world, poisoner, &reply));
    cr_assert(wd_object_equals_text(wd_object_get(reply.error, "code"), "no_such_entity"));
    cr_assert_neq(made, doomed);
    sim_send(&world, maker, "get", "[%d]", made);
    cr_assert_eq(sim_await(&world, maker)->via.map.size, 0);
    sim_free(&world);
}
