#include <criterion/criterion.h>

#include "sim.h"

TestSuite(clock, .timeout = 300);

static uint64_t slipped_ticks(sim *world) {
    wd_session *session = wd_session_open(world->engine, NULL, NULL);
    sim_send(world, session, "stats", "[]");
    return wd_object_get(wd_object_get(sim_await(world, session), "tick"), "slipped")->via.u64;
}

Test(clock, work_in_a_tick_does_not_make_it_drift) {
    sim world = {.def.tick_rate_hz = 60, .work_ns = 5 * MS};
    sim_start(&world);
    sim_run(&world, 60000 * MS);
    cr_assert_eq(world.system_runs, 3600);
    cr_assert_eq(wd_runtime_moment(wd_engine_runtime(world.engine))->time_seconds, 60.0);
    cr_assert_eq(slipped_ticks(&world), 0);
    sim_free(&world);
}

Test(clock, catching_up_after_a_stall_is_bounded_and_counted) {
    sim world = {.def.tick_rate_hz = 60};
    sim_start(&world);
    sim_run(&world, 1000 * MS);
    world.now_ns += 2001 * MS;
    sim_run(&world, 0);
    cr_assert_eq(world.system_runs, 60 + 1 + 5);
    cr_assert_eq(slipped_ticks(&world), 120 - 1 - 5);

    uint64_t before = world.system_runs;
    sim_run(&world, 1000 * MS);
    cr_assert_eq(world.system_runs - before, 60);
    sim_free(&world);
}

Test(clock, a_paused_world_with_nothing_to_do_asks_for_no_timer) {
    sim world = {.def.paused = true};
    sim_start(&world);
    sim_run(&world, 5000 * MS);
    cr_assert_eq(world.deadline_ns, WD_NEVER);
    cr_assert_eq(wd_runtime_moment(wd_engine_runtime(world.engine))->tick, 0);
    sim_free(&world);
}

Test(clock, resuming_does_not_make_up_for_the_pause) {
    sim world = {.def = {.paused = true, .tick_rate_hz = 10}};
    sim_start(&world);
    sim_run(&world, 60000 * MS);
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, session, "resume", "[]");
    sim_run(&world, 1000 * MS);
    cr_assert_eq(world.system_runs, 10);
    sim_free(&world);
}

Test(clock, a_large_request_is_a_debt_for_its_connection_alone) {
    sim world = {.def.tick_rate_hz = 1000};
    sim_start(&world);
    wd_session *greedy = wd_session_open(world.engine, NULL, NULL),
               *modest = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, greedy, "create", "[{}, {'count': 100000}]");
    sim_send(&world, greedy, "create", "[{}]");
    sim_send(&world, modest, "create", "[{}]");
    sim_run(&world, 3 * MS);
    wd_message reply;
    cr_assert(sim_take(&world, modest, &reply));
    cr_assert(sim_take(&world, greedy, &reply));
    cr_assert_not(sim_take(&world, greedy, &reply));
    cr_assert_eq(sim_await(&world, greedy)->via.u64, 100002);
    sim_free(&world);
}

static bool declare_nothing(wd_runtime *runtime, wd_game *game, wd_error *error) {
    (void)runtime;
    (void)game;
    (void)error;
    return true;
}

Test(clock, a_world_with_nothing_to_do_sleeps_and_loses_no_time) {
    sim world = {.def.tick_rate_hz = 20, .declare = declare_nothing};
    sim_start(&world);
    sim_run(&world, 0);
    cr_assert_eq(world.deadline_ns, WD_NEVER);
    world.now_ns += 3600000 * MS;
    wd_session_open(world.engine, NULL, NULL);
    sim_run(&world, 1000 * MS);
    cr_assert_eq(wd_runtime_moment(wd_engine_runtime(world.engine))->tick, 20 * 3601);
    cr_assert_eq(wd_runtime_moment(wd_engine_runtime(world.engine))->time_seconds, 3601.0);
    cr_assert_eq(slipped_ticks(&world), 0);
    sim_free(&world);
}
