/* What must stay level however long a world runs, on a clock that need not be waited for. */
#include <criterion/criterion.h>
#include <glob.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "persistence/folder.h"
#include "sim.h"
#include "world/filter.h"

TestSuite(endurance, .timeout = 300);

static wd_component position;

static bool move(void *context, wd_system_run *run, wd_error *error) {
    wd_iter *iter = wd_iter_begin_filter(wd_runtime_world(context), run->filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        double *positions = wd_iter_write(iter, position);
        for (uint32_t row = 0; row < batch->count; row++) {
            positions[row] += run->dt_seconds;
        }
    }
    return wd_iter_end(iter, error);
}

static bool declare(wd_runtime *runtime, wd_game *game, wd_error *error) {
    static const char query[] = "\x81\xa3"
                                "all\x91\xa1X";
    wd_game_system system = {
        .name = "move", .query = {query, sizeof query - 1}, .context = runtime, .run = move};
    return wd_game_native_component(game, "test", &(wd_component_def){.name = "X", .type = "f64"},
                                    0, error) &&
           wd_game_add_system(game, &system, error);
}

static void start_moving(sim *world, int population) {
    world->declare = declare;
    sim_start(world);
    position = wd_component_find(wd_runtime_world(wd_engine_runtime(world->engine)), "X");
    wd_session *admin = wd_session_open(world->engine, NULL, NULL);
    sim_send(world, admin, "create", "[['X'], {'count': %d}]", population);
    sim_await(world, admin);
}

static size_t folder_bytes(void) {
    glob_t files;
    size_t bytes = 0;
    cr_assert_eq(glob(fuzz_temporary_path("data/*"), 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct stat facts;
        cr_assert_eq(stat(files.gl_pathv[i], &facts), 0);
        bytes += (size_t)facts.st_size;
    }
    globfree(&files);
    return bytes;
}

static void store_commit(sim *world, wd_store *store, uint64_t sequence) {
    const wd_commit *commit = world->commit;
    wd_store_commit numbered = {.sequence = sequence,
                                .tick = commit->tick,
                                .snapshot = commit->snapshot,
                                .parts = commit->parts,
                                .part_count = commit->part_count};
    wd_error error;
    cr_assert(wd_store_write(store, &numbered, &error), "%s", error.message);
    world->commit = NULL;
    wd_engine_commit_done(world->engine);
}

Test(endurance, disk_use_levels_off_over_a_million_ticks) {
    sim world = {.def = {.tick_rate_hz = 1000, .limits = wd_limits_default()}};
    world.def.limits.journal_bytes = 32 * WD_KIB;
    start_moving(&world, 300);
    wd_folder_limits kept = {world.def.limits.automatic_points, world.def.limits.history_bytes, 1,
                             1};
    wd_folder *folder = wd_folder_open(fuzz_temporary_path("data"), kept, NULL);
    wd_store *store = wd_folder_store(folder, "main");
    world.disk_is_stuck = true;
    sim_send(&world, wd_session_open(world.engine, NULL, NULL), "snapshot", "[]");
    size_t commits = 0, most_bytes[4] = {0};
    for (uint64_t tick;
         (tick = wd_runtime_moment(wd_engine_runtime(world.engine))->tick) < 1000000;) {
        sim_run(&world, 100 * MS);
        if (world.commit) {
            store_commit(&world, store, ++commits);
            most_bytes[tick / 250000] = WD_MAX(most_bytes[tick / 250000], folder_bytes());
        }
    }
    cr_assert_gt(commits, 800);
    cr_assert_leq(most_bytes[3], most_bytes[1] + 128 * WD_KIB, "%zu bytes, then %zu", most_bytes[1],
                  most_bytes[3]);
    wd_store_close(store);
    wd_folder_close(folder);
    sim_free(&world);
}

static size_t take_output(wd_session *session) {
    size_t size_bytes = wd_session_output(session)->size;
    wd_session_output(session)->size = 0;
    wd_session_set_unsent(session, 0);
    return size_bytes;
}

static uint64_t count_deltas(sim *world, wd_session *admin) {
    sim_send(world, admin, "stats", "[]");
    return wd_object_get(wd_object_get(sim_await(world, admin), "traffic"), "deltas")->via.u64;
}

Test(endurance, a_reader_that_stops_for_a_minute_costs_no_memory_and_no_work) {
    sim world = {.def.tick_rate_hz = 10};
    start_moving(&world, 10);
    wd_session *admin = wd_session_open(world.engine, NULL, NULL);
    wd_session *stalled = wd_session_open(world.engine, NULL, NULL);
    sim_send(&world, stalled, "subscribe", "[{}]");
    sim_run(&world, 1000 * MS);
    take_output(stalled);
    wd_session_set_unsent(stalled, WD_MIB);
    size_t buffer_bytes = wd_session_buffer_bytes(stalled);
    uint64_t deltas = count_deltas(&world, admin);

    sim_send(&world, admin, "create", "[['X'], {'count': 5000}]");
    sim_await(&world, admin);
    sim_run(&world, 60000 * MS);
    cr_assert_eq(count_deltas(&world, admin), deltas);
    cr_assert_leq(wd_session_buffer_bytes(stalled), buffer_bytes);

    cr_assert_eq(take_output(stalled), 0);
    sim_run(&world, 100 * MS);
    cr_assert_gt(take_output(stalled), 5000 * sizeof(double));
    cr_assert_not(wd_session_closing(stalled));
    sim_free(&world);
}
