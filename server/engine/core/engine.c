/* An engine's life, from creating it to freeing it. */
#include "core/restored.h"
#include "game/install.h"
#include "game/machines.h"
#include "game/players.h"
#include "methods/values.h"
#include "replication/deaths.h"
#include "replication/notices.h"
#include "replication/publisher.h"
#include "requests/requests.h"
#include "worlds/errands.h"
#include "worlds/mail.h"
#include "worlds/replacement.h"

enum { ZONE_BYTES = 8192 };

wd_engine *wd_engine_create(const wd_engine_def *def) {
    wd_engine *engine = WD_NEW(wd_engine);
    wd_state_init(&engine->state, def->name, def->game_name, &def->host, &def->limits);
    wd_ops_init(&engine->ops, &engine->state,
                &(wd_ops_links){wd_values_unpack, wd_sessions_gather, engine});
    engine->read_only = def->read_only;
    engine->state.random = def->seed;
    engine->state.clock.forced_rate_hz = def->tick_rate_hz;
    engine->state.clock.own_rate_hz = def->own_tick_rate_hz;
    engine->state.clock.paused = def->paused;
    engine->state.clock.stays_paused = def->stays_paused;
    engine->origin = def->origin;
    engine->saver.is_temporary = engine->ops.is_temporary = def->temporary;
    wd_buffer_append(&engine->create_args, def->args.data, def->args.size);

    wd_world_on_dying(engine->state.world, wd_deaths_note, engine);
    wd_game_use(engine, wd_game_create(engine));
    engine->publisher = wd_publisher_create();
    WD_CHECK(msgpack_zone_init(&engine->zone, ZONE_BYTES));
    return engine;
}

const char *wd_engine_stored_game(const wd_engine *engine) {
    return engine->saver.stored_game && *engine->saver.stored_game ? engine->saver.stored_game
                                                                   : NULL;
}

void wd_engine_set_game(wd_engine *engine, const char *game_name, const wd_engine_host *host) {
    char *copy = game_name ? wd_strdup(game_name) : NULL;
    free(engine->state.game_name);
    engine->state.game_name = copy;
    engine->state.host = *host;
}

static bool check_stored_game(const wd_engine *engine, wd_error *error) {
    const char *stored = wd_engine_stored_game(engine);
    if (!stored || (engine->origin != WD_OWN && !engine->replaced.is_reopening) ||
        (engine->state.game_name && strcmp(stored, engine->state.game_name) == 0)) {
        return true;
    }
    return wd_fail(error, WD_NOT_FOUND,
                   "the stored world %s runs the game %s: give --game a folder of that name, or "
                   "use another --data",
                   engine->state.name, stored);
}

bool wd_engine_start(wd_engine *engine, wd_now now, wd_error *error) {
    engine->state.now = now;
    if (engine->saver.restored && !wd_restored_check(engine, error)) {
        return false;
    }
    if (engine->saver.may_be_behind) {
        wd_saver_skip_lost_numbers(engine);
    }
    engine->state.epoch = WD_MAX(engine->state.epoch + 1, (uint64_t)(now.unix_seconds * 1000));
    if (engine->origin == WD_FORKED) {
        wd_records_clear(&engine->state.records,
                         WD_LEGACY_NAMESPACES & ~(1U << WD_NAMESPACE_RETRY_KEYS));
        engine->state.clock.stays_paused = true;
    }
    if (engine->origin == WD_FORKED || !engine->saver.restored) {
        engine->mail.mark = wd_hash_mix(engine->state.epoch ^ wd_hash_mix(now.monotonic_ns)) | 1;
    }
    engine->state.clock.paused |= engine->state.clock.stays_paused;
    wd_clock_restart(&engine->state.clock, now.monotonic_ns);
    engine->state.moment.time_seconds = wd_clock_seconds(&engine->state.clock);
    engine->state.moment.unix_seconds = now.unix_seconds;
    wd_saver_open(engine);
    wd_state_apply_limits(&engine->state);
    engine->swept = engine->offsets_settled = engine->parents_told =
        wd_changes_now(engine->state.world);

    /* A world that has had no game is as new to its first. */
    bool is_new = engine->origin == WD_OWN && !wd_engine_stored_game(engine);
    if (!check_stored_game(engine, error) || !wd_replacement_open(engine, error) ||
        !wd_game_start(engine, is_new, error)) {
        return false;
    }
    wd_players_open(engine);
    wd_saver_note_requests(engine, engine->saver.cursor.mark);
    wd_saver_note_version(engine);
    wd_publish(engine);
    return true;
}

void wd_engine_halt(wd_engine *engine, const char *code, const char *message) {
    engine->stopping = engine->saver.is_last = true;
    engine->saver.stage =
        engine->saver.stage == WD_COMMIT_MADE ? WD_NO_COMMIT : engine->saver.stage;
    wd_engine_close_sessions(engine, code, message);
}

void wd_engine_finish_stopping(wd_engine *engine) {
    if (engine->is_leaving) {
        wd_engine_halt(engine, "reopening", "the world is leaving this node");
    } else {
        wd_engine_halt(engine, "shutdown", "the daemon is stopping");
    }
}

void wd_engine_stop(wd_engine *engine) {
    engine->stopping = true;
    engine->stands_still &= wd_errands_are_replacing(engine);
    if (engine->saver.is_temporary) {
        wd_engine_finish_stopping(engine);
    }
}

void wd_engine_leave(wd_engine *engine) {
    engine->is_leaving = true;
    wd_engine_stop(engine);
}

void wd_engine_drop(wd_engine *engine) {
    wd_engine_halt(engine, wd_code_name(WD_NOT_FOUND), "the world was dropped");
}

bool wd_engine_stopped(const wd_engine *engine) {
    return engine->saver.is_last && engine->saver.stage == WD_NO_COMMIT;
}

void wd_engine_destroy(wd_engine *engine) {
    if (!engine) {
        return;
    }
    wd_game_tear_down(engine);
    wd_sessions_free_all(engine);
    wd_errands_free(engine);
    wd_mail_free(engine);
    wd_players_free(engine);
    wd_publisher_free(engine->publisher);
    wd_game_free(engine->game);
    wd_ops_free(&engine->ops);
    wd_state_free(&engine->state);
    wd_saver_free(&engine->saver);
    wd_map_free(&engine->coroutines);
    wd_buffer_free(&engine->create_args);
    wd_buffer_free(&engine->replaced.rewound);
    wd_buffer_free(&engine->rejection);
    msgpack_zone_destroy(&engine->zone);
    free(engine);
}
