/* What the daemon does for a world, with a disk that is slow, fails, or fails after all was
 * written. The engine is advanced only when it asked to be or was given something, as there. */
#include "script/script.h"
#include "storm.h"

static uint64_t read_stopwatch(void *context) {
    return ((world *)context)->storm->now_ns;
}

static void write_log(void *context, wd_log_level level, const char *name, wd_bytes line) {
    (void)context;
    REQUIRE(level < WD_LOG_ERROR, "%s logs: %.*s", name, WD_SHOW(line));
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    (void)context;
    return wd_script_load(GAME, runtime, game, error);
}

static wd_now now_of(const storm *self) {
    return (wd_now){self->now_ns, 1e9 + (double)self->now_ns / 1e9 + self->clock_error_seconds};
}

/* Small, so that the storm reaches them. */
static wd_limits small_limits(void) {
    wd_limits limits = wd_limits_default();
    limits.output_soft_bytes = limits.player_output_soft_bytes = HARD_BYTES / 4;
    limits.output_hard_bytes = limits.player_output_hard_bytes = HARD_BYTES;
    limits.unanswered_requests = 8;
    limits.journal_bytes = 16384;
    limits.commit_lag_seconds = 2;
    limits.command_cpu_ms = limits.system_cpu_ms = limits.load_cpu_ms = 1000000;
    return limits;
}

static void open_world(world *self) {
    wd_engine_def def = {.name = self->name,
                         .game_name = "bank",
                         .host = {.context = self,
                                  .stopwatch_ns = read_stopwatch,
                                  .log = write_log,
                                  .load_game = load_game},
                         .limits = small_limits(),
                         .seed = 1,
                         .read_only = self->is_degraded && self->disk.parts.count};
    wd_error error;
    self->engine = disk_open(&self->disk, &def, now_of(self->storm), &error);
    REQUIRE(self->engine, "%s does not open: %s", self->name, error.message);
    audit_opening(self);
    self->is_stopping = self->has_committed = false;
}

static void close_world(world *self, const char *why, bool delivers_the_rest) {
    trail_note(self->name, text(why));
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        network_close(&self->clients[i], delivers_the_rest);
    }
    post_forget(self);
    wd_engine_destroy(self->engine);
    self->engine = NULL;
    self->commit = NULL;
    self->due_ns = self->storm->now_ns + below(self->storm, 300) * MS;
}

static void fail_commit(world *self) {
    storm *weather = self->storm;
    weather->tally->failed_commits++;
    if (self->is_degraded) {
        self->commit_ns = weather->now_ns + 200 * MS;
        return;
    }
    if (one_in(weather, 2)) {
        disk_write(&self->disk, self->commit);
        weather->tally->failed_commits_that_landed++;
    }
    self->is_degraded = true;
    wd_engine_abandon(self->engine, "the disk failed");
    close_world(self, "loses its disk", true);
}

static void finish_commit(world *self) {
    if (strikes(self->storm, self->is_degraded ? 2 : 150)) {
        fail_commit(self);
        return;
    }
    disk_write(&self->disk, self->commit);
    self->commit = NULL;
    self->is_degraded = false;
    self->has_committed = true;
    self->due_ns = 0;
    wd_engine_commit_done(self->engine);
}

static void begin_commit(world *self) {
    storm *weather = self->storm;
    self->commit = wd_engine_take_commit(self->engine);
    bool is_slow = self->commit && strikes(weather, 80);
    weather->tally->slow_commits += is_slow;
    self->commit_ns =
        weather->now_ns + (weather->has_faults ? below(weather, is_slow ? 4000 : 40) * MS : 0);
}

static void advance(world *self) {
    self->due_ns = wd_engine_advance(self->engine, now_of(self->storm));
    audit_tick(self);
    if (!self->commit) {
        begin_commit(self);
    }
    post_collect(self);
    for (wd_session *ready; (ready = wd_engine_take_ready(self->engine));) {
        network_take_output(wd_session_user(ready));
    }
}

static void crash(world *self) {
    if (self->commit && one_in(self->storm, 2)) {
        disk_write(&self->disk, self->commit);
    }
    self->storm->tally->crashes++;
    self->is_degraded = false;
    close_world(self, "crashes", false);
}

void host_round(world *self) {
    storm *weather = self->storm;
    if (!self->engine && self->due_ns <= weather->now_ns) {
        open_world(self);
    }
    if (self->engine && strikes(weather, 1500)) {
        crash(self);
    }
    if (self->engine && !self->is_stopping && strikes(weather, 4000)) {
        wd_engine_stop(self->engine);
        self->is_stopping = true;
        self->due_ns = 0;
    }
    if (self->commit && self->commit_ns <= weather->now_ns) {
        finish_commit(self);
    }
    for (int left = 1 + (int)below(weather, 3);
         left > 0 && self->engine && self->due_ns <= weather->now_ns; left--) {
        advance(self);
    }
    if (self->engine && self->is_stopping && wd_engine_stopped(self->engine)) {
        REQUIRE(self->disk.tick + 1 == self->records.count, "%s lost ticks in a stop", self->name);
        weather->tally->stops++;
        close_world(self, "stops", true);
    }
}

void host_free(world *self) {
    close_world(self, "ends", false);
    disk_wipe(&self->disk);
    wd_vector_free(&self->records);
    wd_map_free(&self->births);
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        wd_vector_free(&self->clients[i].trades);
    }
}
