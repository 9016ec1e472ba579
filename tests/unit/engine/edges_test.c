/* The limits whose edges show only on a clock that stands still, each at its default. */
#include <criterion/criterion.h>

#include "sim.h"

static sim world;
static wd_limits limits;

static bool announce(void *context, const wd_type *type, const void *args, wd_buffer *result,
                     wd_error *error) {
    (void)type, (void)args;
    const wd_method *emit;
    for (size_t i = 0; strcmp((emit = wd_runtime_script_method(i))->name, "emit") != 0; i++) {
    }
    msgpack_object name = {MSGPACK_OBJECT_STR, .via.str = {4, "News"}};
    return wd_runtime_invoke(context, emit,
                             &(msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {1, &name}},
                             result, error);
}

static bool declare(wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_game_command command = {
        .name = "announce", .args = {"\x80", 1}, .context = runtime, .run = announce};
    return wd_game_add_command(game, &command, error);
}

static void start_paused(void) {
    limits = wd_limits_default();
    world = (sim){.def.paused = true, .declare = declare, .now_ns = 10000 * MS};
    sim_start(&world);
}

static void stop(void) {
    sim_free(&world);
}

TestSuite(edges, .init = start_paused, .fini = stop, .timeout = 300);

static wd_session *join(const char *role) {
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, session, "join", "['main', {'identity': 'alice', 'role': '%s'}]", role);
    sim_await(&world, session);
    return session;
}

static bool is_refused(wd_session *session, const char *method, const char *args,
                       const char *limit) {
    sim_send(&world, session, method, "%s", args);
    sim_run(&world, 0);
    wd_message reply;
    wd_bytes message;
    if (!sim_take(&world, session, &reply) ||
        !wd_object_text(wd_object_get(reply.error, "message"), &message)) {
        return false;
    }
    cr_assert(memmem(message.data, message.size, limit, strlen(limit)), "%.*s", WD_SHOW(message));
    return true;
}

static uint64_t count_taken(wd_session *session, const char *method, const char *args,
                            const char *limit) {
    uint64_t taken = 0;
    while (!is_refused(session, method, args, limit)) {
        cr_assert_lt(++taken, 100000);
    }
    return taken;
}

Test(edges, a_players_requests) {
    wd_session *player = join("player");
    sim_run(&world, 1000 * MS);
    cr_assert_eq(count_taken(player, "ping", "[]", "player_request_burst"),
                 limits.player_request_burst);
    sim_run(&world, 1000 * MS);
    cr_assert_eq(count_taken(player, "ping", "[]", "player_requests_per_second"),
                 limits.player_requests_per_second);
}

Test(edges, a_players_scans) {
    enum { ROWS = 20000 };
    wd_session *admin = join("admin"), *player = join("player");
    sim_send(&world, admin, "register", "['N', 'u8']");
    sim_await(&world, admin);
    sim_send(&world, admin, "create", "[['N'], {'count': %d}]", ROWS);
    sim_await(&world, admin);
    const char *scan = "[{'where': [['N', '>', 0]]}]";
    /* The last may run into debt. */
    cr_assert_eq(count_taken(player, "count", scan, "player_rows_per_second"),
                 limits.player_rows_per_second / ROWS + 1);
}

Test(edges, unanswered_requests) {
    wd_session *admin = join("admin");
    uint64_t sent = 0;
    for (; wd_session_wants_input(admin); sent++) {
        sim_send(&world, admin, "create", "[{}]");
    }
    cr_assert_eq(sent, limits.unanswered_requests);
}

Test(edges, unanswered_bytes) {
    static const char padding[1 << 16];
    wd_session *admin = join("admin");
    wd_buffer request = {0};
    wd_pack_request_head(&request, 1, "create");
    wd_pack_array(&request, 1);
    wd_pack_bin(&request, (wd_bytes){padding, sizeof padding});
    uint64_t sent_bytes = 0;
    for (; wd_session_wants_input(admin); sent_bytes += request.size) {
        wd_session_receive(admin, wd_buffer_bytes(&request));
    }
    cr_assert(sent_bytes >= limits.unanswered_bytes &&
              sent_bytes < limits.unanswered_bytes + request.size);
    wd_buffer_free(&request);
}

static void check_output(const char *role, uint64_t soft_bytes, uint64_t hard_bytes) {
    wd_session *admin = join("admin"), *reader = join(role);
    wd_session_set_unsent(reader, soft_bytes - 1);
    cr_assert(wd_session_wants_input(reader));
    wd_session_set_unsent(reader, soft_bytes);
    cr_assert_not(wd_session_wants_input(reader));

    size_t event_bytes = 0;
    for (size_t round = 0; round < 3; round++) {
        wd_session_set_unsent(reader, round ? hard_bytes - event_bytes + (round == 2) : 0);
        sim_send(&world, admin, "call", "['announce']");
        sim_run(&world, MS);
        cr_assert_eq(wd_session_closing(reader), round == 2);
        event_bytes = wd_session_output(reader)->size;
        wd_session_output(reader)->size = 0;
    }
}

Test(edges, output) {
    check_output("viewer", limits.output_soft_bytes, limits.output_hard_bytes);
}

Test(edges, a_players_output) {
    check_output("player", limits.player_output_soft_bytes, limits.player_output_hard_bytes);
}

Test(edges, a_late_commit) {
    wd_session *first = join("admin"), *second = join("admin"), *third = join("admin");
    world.disk_is_stuck = true;
    cr_assert_not(is_refused(first, "create", "[{}]", ""));
    sim_run(&world, limits.commit_lag_seconds * 1000 * MS - MS);
    cr_assert_not(is_refused(second, "create", "[{}]", ""));
    sim_run(&world, 2 * MS);
    cr_assert(is_refused(third, "create", "[{}]", "commit_lag_seconds"));
}

Test(edges, log_lines) {
    wd_session *admin = join("admin");
    for (uint64_t line = 0; line <= limits.log_lines_per_second; line++) {
        wd_runtime_log(wd_engine_runtime(world.engine), WD_LOG_INFO, wd_bytes_of("a line"));
    }
    sim_send(&world, admin, "logs", "[{'limit': 999}]");
    cr_assert_eq(sim_await(&world, admin)->via.array.size, limits.log_lines_per_second);
}

Test(running_edges, catching_up) {
    uint64_t most = wd_limits_default().catch_up_ticks;
    for (uint64_t missed = most; missed <= most + 1; missed++) {
        sim running = {.def.tick_rate_hz = 10};
        sim_start(&running);
        running.now_ns += (1 + missed) * 100 * MS;
        sim_run(&running, 0);
        cr_assert_eq(running.system_runs, 1 + most);
        sim_free(&running);
    }
}

/* Work is charged by rows, not timed, so a share of a tick is a number of requests. */
static uint64_t count_applied_in_a_tick(uint64_t percent, uint32_t rate_hz) {
    sim running = {.def = {.tick_rate_hz = rate_hz, .limits = wd_limits_default()}};
    running.def.limits.request_work_percent = percent;
    sim_start(&running);
    wd_session *admin = wd_session_open(running.engine, NULL, NULL);
    for (int i = 0; i < 16000; i++) {
        sim_send(&running, admin, "create", "[{}]");
    }
    sim_run(&running, 1000 * MS / rate_hz);
    uint64_t applied = wd_world_entity_count(wd_runtime_world(wd_engine_runtime(running.engine)));
    sim_run(&running, 1000 * MS);
    cr_assert_eq(wd_world_entity_count(wd_runtime_world(wd_engine_runtime(running.engine))), 16000);
    sim_free(&running);
    return applied;
}

Test(running_edges, the_share_of_a_tick_that_requests_get) {
    uint64_t percent = wd_limits_default().request_work_percent;
    uint64_t usual = count_applied_in_a_tick(percent, 500);
    cr_assert(usual > 0 && usual < 16000);
    cr_assert_eq(count_applied_in_a_tick(2 * percent, 1000), usual);
    cr_assert_gt(count_applied_in_a_tick(percent + 1, 500), usual);
}
