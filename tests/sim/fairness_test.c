/* What greedy players can take from the tick, and from a player who asks for little. */
#include <criterion/criterion.h>

#include "sim.h"

enum { RATE_HZ = 20, MOST_GUESTS = 100 };

static sim world;
static uint64_t burnt_ns, burns, connecting_ns;
static bool refuses_players;
static wd_session *guests[MOST_GUESTS];
static size_t guest_count;

static bool burn(void *context, const wd_type *type, const void *args, wd_buffer *result,
                 wd_error *error) {
    (void)context, (void)type, (void)result, (void)error;
    uint64_t cost_ns = *(const uint32_t *)args * UINT64_C(1000);
    world.now_ns += cost_ns;
    burnt_ns += cost_ns;
    burns++;
    return true;
}

static bool on_connect(void *context, const wd_hook_call *call, wd_error *error) {
    (void)context, (void)call;
    world.now_ns += connecting_ns;
    burnt_ns += connecting_ns;
    return !refuses_players || wd_fail(error, WD_REJECTED, "not today");
}

/* Gives every subscription something to tell. */
static bool count_up(void *context, wd_system_run *run, wd_error *error) {
    (void)run, (void)error;
    wd_world *entities = wd_runtime_world(context);
    uint32_t *counter = wd_entity_ref(entities, 1, wd_component_find(entities, "N"));
    if (counter) {
        ++*counter;
    }
    world.now_ns += world.work_ns;
    world.system_runs++;
    return true;
}

static bool declare(wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_buffer fields = {0};
    sim_pack(&fields, "{'us': 'u32'}");
    wd_game_command command = {
        .name = "burn", .args = wd_buffer_bytes(&fields), .callers = WD_BY_PLAYER, .run = burn};
    bool ok =
        wd_game_add_command(game, &command, error) &&
        wd_game_add_hook(game, &(wd_game_hook){.kind = WD_ON_CONNECT, .run = on_connect}, error) &&
        wd_game_add_system(
            game, &(wd_game_system){.name = "count", .context = runtime, .run = count_up}, error);
    wd_buffer_free(&fields);
    return ok;
}

static void discard_output(wd_session *session) {
    wd_session_take_output(session);
    wd_session_set_unsent(session, 0);
}

static void run(uint64_t duration_ns) {
    for (uint64_t end_ns = world.now_ns + duration_ns; world.now_ns < end_ns;) {
        sim_round(&world);
        for (size_t i = 0; i < guest_count; i++) {
            discard_output(guests[i]);
        }
        world.now_ns = WD_MAX(world.now_ns, WD_MIN(world.deadline_ns, end_ns));
    }
}

static wd_session *join(const char *role, size_t number) {
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, session, "join", "['main', {'identity': 'p%zu', 'role': '%s'}]", number, role);
    sim_await(&world, session);
    return session;
}

static void add_guests(size_t count) {
    for (; guest_count < count; guest_count++) {
        guests[guest_count] = join("player", guest_count);
    }
}

static void start(void) {
    world = (sim){.def.tick_rate_hz = RATE_HZ, .declare = declare, .now_ns = 100000 * MS};
    sim_start(&world);
    wd_session *admin = join("admin", 1000);
    sim_send(&world, admin, "register", "['N', 'u32']");
    sim_await(&world, admin);
    sim_send(&world, admin, "create", "[['N']]");
    sim_await(&world, admin);
}

static void stop(void) {
    sim_free(&world);
}

TestSuite(fairness, .init = start, .fini = stop, .timeout = 300);

/* Takes what has come, and counts the replies or the deltas in it. */
static size_t take(wd_session *session, wd_message_kind kind) {
    size_t count = 0;
    for (wd_message message; sim_take(&world, session, &message);) {
        cr_assert(message.kind != WD_RESPONSE || wd_object_is_nil(message.error));
        count += message.kind == kind;
    }
    return count;
}

static uint64_t time_reply(wd_session *session, const char *method, const char *args) {
    uint64_t start_ns = world.now_ns;
    sim_send(&world, session, method, "%s", args);
    do {
        run(MS / 10);
        cr_assert_lt(world.now_ns - start_ns, 60000 * MS, "no reply came");
    } while (!take(session, WD_RESPONSE));
    return world.now_ns - start_ns;
}

static void flood(size_t count, const char *method, const char *args) {
    for (size_t i = 0; i < guest_count * count; i++) {
        sim_send(&world, guests[i % guest_count], method, "%s", args);
    }
}

static void assert_rate_held(uint64_t since_ns, uint64_t runs_then) {
    uint64_t due = (world.now_ns - since_ns) * RATE_HZ / (1000 * MS);
    cr_assert_geq(world.system_runs - runs_then + 3, due, "%" PRIu64 " ticks of %" PRIu64,
                  world.system_runs - runs_then, due);
}

Test(fairness, a_player_gets_their_share_and_every_reply) {
    wd_session *player = join("player", 0);
    for (int i = 0; i < 2000; i++) {
        sim_send(&world, player, "call", "['burn', {'us': 1000}]");
    }
    run(10000 * MS);
    uint64_t before_ns = burnt_ns, share_ns = world.def.limits.player_work_percent * 100 * MS;
    run(10000 * MS);
    cr_assert(burnt_ns - before_ns >= share_ns - 5 * MS &&
                  burnt_ns - before_ns <= share_ns + 5 * MS,
              "%" PRIu64, burnt_ns - before_ns);
    run(20000 * MS);
    cr_assert_eq(take(player, WD_RESPONSE), 2000);
}

Test(fairness, a_players_connections_share_one_account) {
    for (; guest_count < 8; guest_count++) {
        guests[guest_count] = join("player", 0);
    }
    flood(500, "call", "['burn', {'us': 1000}]");
    run(10000 * MS);
    cr_assert_leq(burnt_ns, 760 * MS, "ten seconds' share, and five at once");
}

Test(fairness, dear_commands_slow_neither_the_tick_nor_anyone_else) {
    world.work_ns = 25 * MS;
    wd_session *modest = join("player", 500), *admin = join("admin", 501);
    add_guests(MOST_GUESTS);
    flood(100, "call", "['burn', {'us': 45000}]");
    uint64_t since_ns = world.now_ns, runs = world.system_runs;
    run(200 * MS);
    for (int i = 0; i < 100; i++) {
        cr_assert_leq(time_reply(modest, "call", "['burn', {'us': 20}]"), 200 * MS, "call %d", i);
        cr_assert_leq(time_reply(admin, "create", "[{}]"), 300 * MS);
    }
    assert_rate_held(since_ns, runs);
    cr_assert_gt(burns, 150, "the guests go on too");
}

Test(fairness, commands_that_take_several_ticks_cost_a_modest_player_no_delta) {
    wd_session *modest = join("player", 500);
    time_reply(modest, "subscribe", "[{}]");
    run(5000 * MS);
    add_guests(MOST_GUESTS);
    flood(10, "call", "['burn', {'us': 140000}]");
    uint64_t since_ns = world.now_ns, runs = world.system_runs;
    take(modest, WD_NOTIFICATION);
    run(20000 * MS);
    cr_assert_eq(take(modest, WD_NOTIFICATION), world.system_runs - runs, "a delta every tick");
    cr_assert_geq(world.system_runs - runs + 5, (world.now_ns - since_ns) * RATE_HZ / (1000 * MS));
}

Test(fairness, dear_commands_leave_time_between_ticks_for_reads) {
    wd_session *busy = join("player", 500);
    add_guests(MOST_GUESTS);
    flood(20, "call", "['burn', {'us': 70000}]");
    for (int i = 0; i < 20; i++) {
        run(100 * MS);
        cr_assert_leq(time_reply(busy, "ping", "[]"), 300 * MS);
    }
}

Test(fairness, steady_deltas_do_not_keep_a_players_commands_waiting) {
    wd_session *watcher = join("player", 500);
    for (int i = 0; i < 20; i++) {
        time_reply(watcher, "subscribe", "[{}]");
    }
    add_guests(MOST_GUESTS);
    world.stopwatch_reading_ns = MS / 20;
    flood(50, "call", "['burn', {'us': 70000}]");
    run(10000 * MS);
    cr_assert_leq(time_reply(watcher, "call", "['burn', {'us': 20}]"), 300 * MS);
}

Test(fairness, dear_subscriptions_slow_neither_the_tick_nor_anyone_else) {
    world.work_ns = 10 * MS;
    wd_session *modest = join("player", 500);
    time_reply(modest, "subscribe", "[{}]");
    add_guests(MOST_GUESTS);
    /* Each request and each delta now takes this long. */
    world.stopwatch_reading_ns = MS / 20;
    flood(32, "subscribe", "[{}]");
    run(3000 * MS);
    uint64_t since_ns = world.now_ns, runs = world.system_runs;
    take(modest, WD_NOTIFICATION);
    run(5000 * MS);
    cr_assert_eq(take(modest, WD_NOTIFICATION), world.system_runs - runs, "a delta every tick");
    for (int i = 0; i < 50; i++) {
        cr_assert_leq(time_reply(modest, "ping", "[]"), 25 * MS);
    }
    assert_rate_held(since_ns, runs);
}

Test(fairness, a_flood_of_reads_leaves_room_for_other_reads) {
    wd_session *modest = join("player", 500), *admin = join("admin", 501);
    add_guests(MOST_GUESTS);
    world.stopwatch_reading_ns = MS / 10;
    flood(900, "count", "[{}]");
    uint64_t since_ns = world.now_ns, runs = world.system_runs;
    run(2000 * MS);
    for (int i = 0; i < 10; i++) {
        cr_assert_leq(time_reply(modest, "ping", "[]"), 10 * MS);
        cr_assert_leq(time_reply(admin, "ping", "[]"), 10 * MS);
    }
    assert_rate_held(since_ns, runs);
}

Test(fairness, a_player_past_their_share_still_gets_each_kind_of_work) {
    wd_session *player = join("player", 0);
    for (int i = 0; i < 32; i++) {
        time_reply(player, "subscribe", "[{}]");
    }
    world.stopwatch_reading_ns = MS / 2;
    for (int i = 0; i < 3000; i++) {
        sim_send(&world, player, "call", "['burn', {'us': 1000}]");
    }
    run(10000 * MS);
    take(player, WD_NOTIFICATION);
    uint64_t burns_before = burns;
    run(10000 * MS);
    cr_assert_gt(burns - burns_before, 50);
    uint64_t heard = 0;
    for (wd_message message; sim_take(&world, player, &message);) {
        if (message.kind == WD_NOTIFICATION) {
            heard |= UINT64_C(1) << wd_object_get(message.args->via.array.ptr, "sub")->via.u64;
        }
    }
    cr_assert_eq(__builtin_popcountll(heard), 32, "every subscription has its turn");
}

Test(fairness, a_queued_delta_still_comes_before_the_reply_to_a_write) {
    add_guests(10);
    guest_count = 0; /* so that their output is kept */
    for (size_t i = 0; i < 10; i++) {
        time_reply(guests[i], "subscribe", "[{}]");
    }
    world.stopwatch_reading_ns = MS;
    run(200 * MS);
    for (size_t i = 0; i < 10; i++) {
        sim_send(&world, guests[i], "call", "['burn', {'us': 0}, {'seq': 7}]");
    }
    run(500 * MS);
    for (size_t i = 0; i < 10; i++) {
        const msgpack_object *seq = NULL;
        wd_message message;
        while (sim_take(&world, guests[i], &message) && message.kind == WD_NOTIFICATION) {
            seq = wd_object_get(message.args->via.array.ptr, "seq");
        }
        cr_assert(message.kind == WD_RESPONSE && seq && seq->via.u64 == 7, "player %zu", i);
    }
}

/* Whether a new connection gets in as that player. It then goes at once. */
static bool visits(size_t number) {
    wd_session *session = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, session, "join", "['main', {'identity': 'p%zu'}]", number);
    wd_message message;
    do {
        run(MS);
    } while (!sim_take(&world, session, &message));
    bool is_in = wd_object_is_nil(message.error);
    wd_session_release(session);
    return is_in;
}

Test(fairness, joins_are_charged_even_when_the_game_refuses_them) {
    connecting_ns = 30 * MS;
    for (size_t player = 0; player < 2; player++) {
        refuses_players = player == 1;
        burnt_ns = 0;
        for (uint64_t end_ns = world.now_ns + 10000 * MS; world.now_ns < end_ns;) {
            visits(player);
        }
        cr_assert(burnt_ns >= 600 * MS && burnt_ns <= 800 * MS, "%" PRIu64, burnt_ns);
    }
    refuses_players = false;
    cr_assert(visits(2));
    run(2000 * MS);
    cr_assert(visits(1));
}
