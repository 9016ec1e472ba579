/* An engine's life, from creating it to freeing it. Most of what a host asks goes to one layer. */
#include "commit/checks.h"
#include "game/install.h"
#include "game/invoke.h"
#include "game/systems.h"
#include "methods/values.h"
#include "rpc/host_requests.h"
#include "rpc/notices.h"
#include "rpc/queues.h"
#include "tick.h"

wd_engine *wd_engine_create(const wd_engine_def *def) {
    wd_engine *engine = WD_NEW(wd_engine);
    wd_state_init(&engine->state, def->name, def->game_name, &def->host, &def->limits);
    wd_ops_init(&engine->ops, &engine->state,
                &(wd_ops_links){wd_values_unpack, wd_sessions_gather, &engine->rpc});
    wd_runtime_init(&engine->runtime, &engine->ops);
    wd_publisher_init(&engine->publisher, &engine->runtime);
    wd_saver_init(&engine->saver, &engine->state);
    wd_mail_init(&engine->mail, &engine->runtime);
    wd_rpc_init(&engine->rpc, &engine->runtime, &engine->publisher, &engine->saver, &engine->mail);

    engine->loader.state = &engine->state;
    engine->state.status.read_only = def->read_only;
    engine->state.random = def->seed;
    engine->state.clock.forced_rate_hz = def->tick_rate_hz;
    engine->state.clock.own_rate_hz = def->own_tick_rate_hz;
    engine->state.clock.paused = def->paused;
    engine->state.clock.stays_paused = def->stays_paused;
    engine->origin = def->origin;
    engine->state.is_temporary = def->temporary;
    wd_buffer_append(&engine->create_args, def->args.data, def->args.size);
    if (def->args.size == 0) {
        wd_pack_map(&engine->create_args, 0);
    }
    return engine;
}

wd_runtime *wd_engine_runtime(wd_engine *engine) {
    return &engine->runtime;
}

bool wd_engine_restore(wd_engine *engine, wd_bytes part, wd_error *error) {
    return wd_loader_read(&engine->loader, part, error);
}

uint64_t wd_engine_stored_tick(const wd_engine *engine) {
    return engine->state.moment.tick;
}

void wd_engine_skip_lost_numbers(wd_engine *engine) {
    engine->may_be_behind = true;
}

const char *wd_engine_stored_game(const wd_engine *engine) {
    return engine->loader.game_name && *engine->loader.game_name ? engine->loader.game_name : NULL;
}

void wd_engine_set_game(wd_engine *engine, const char *game_name, const wd_engine_host *host) {
    char *copy = game_name ? wd_strdup(game_name) : NULL;
    free(engine->state.game_name);
    engine->state.game_name = copy;
    engine->state.host = *host;
}

static bool check_stored_game(const wd_engine *engine, wd_error *error) {
    const char *stored = wd_engine_stored_game(engine);
    if (!stored || (engine->origin != WD_OWN && !engine->is_reopening) ||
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
    if (engine->loader.has_parts && !wd_restored_check(&engine->state, error)) {
        return false;
    }
    if (engine->may_be_behind) {
        wd_saver_skip_lost_numbers(&engine->saver, &engine->loader);
    }
    engine->state.epoch = WD_MAX(engine->state.epoch + 1, (uint64_t)(now.unix_seconds * 1000));
    if (engine->origin == WD_FORKED) {
        wd_records_clear(&engine->state.records,
                         WD_CARRIED_NAMESPACES & ~(1U << WD_NAMESPACE_RETRY_KEYS));
        engine->state.clock.stays_paused = true;
    }
    if (engine->origin == WD_FORKED || !engine->loader.has_parts) {
        engine->state.uid = wd_hash_mix(engine->state.epoch ^ wd_hash_mix(now.monotonic_ns)) | 1;
    }
    engine->state.clock.paused |= engine->state.clock.stays_paused;
    wd_clock_restart(&engine->state.clock, now.monotonic_ns);
    engine->state.moment.time_seconds = wd_clock_seconds(&engine->state.clock);
    engine->state.moment.unix_seconds = now.unix_seconds;
    wd_saver_open(&engine->saver, &engine->loader, engine->origin);
    wd_state_apply_limits(&engine->state);
    engine->swept = wd_changes_now(engine->state.world);

    /* A stored world that has had no game counts as new to its first one. */
    bool is_new = engine->origin == WD_OWN && !wd_engine_stored_game(engine);
    if (!check_stored_game(engine, error) ||
        !wd_carried_open(&engine->loader.carried, &engine->state, engine->origin, error) ||
        !wd_game_start(&engine->runtime, is_new, wd_buffer_bytes(&engine->create_args), error)) {
        return false;
    }
    wd_players_open(&engine->runtime);
    wd_saver_note_requests(&engine->saver, engine->saver.saved.cursor.mark);
    wd_state_make_version(&engine->state);
    wd_tick_publish(engine);
    return true;
}

/* Stops it for good, with no last commit, and closes every session. */
static void halt(wd_engine *engine, const char *code, const char *message) {
    engine->state.status.stopping = true;
    wd_saver_give_up(&engine->saver);
    wd_rpc_close_sessions(&engine->rpc, code, message);
}

static void finish_stopping(wd_engine *engine) {
    if (engine->is_leaving) {
        halt(engine, "reopening", "the world is leaving this node");
    } else {
        halt(engine, "shutdown", "the daemon is stopping");
    }
}

void wd_engine_stop(wd_engine *engine) {
    engine->state.status.stopping = true;
    engine->state.status.stands_still &= wd_host_requests_are_replacing(&engine->rpc);
    if (engine->state.is_temporary) {
        finish_stopping(engine);
    }
}

void wd_engine_leave(wd_engine *engine) {
    engine->is_leaving = true;
    wd_engine_stop(engine);
}

void wd_engine_drop(wd_engine *engine) {
    halt(engine, wd_code_name(WD_NOT_FOUND), "the world was dropped");
}

bool wd_engine_stopped(const wd_engine *engine) {
    return engine->saver.is_last && engine->saver.stage == WD_NO_COMMIT;
}

void wd_engine_abandon(wd_engine *engine, const char *cause) {
    engine->state.status.stopping = engine->saver.is_last = true;
    wd_rpc_abandon(&engine->rpc, cause);
}

void wd_engine_destroy(wd_engine *engine) {
    if (!engine) {
        return;
    }
    wd_game_tear_down(&engine->runtime);
    wd_rpc_free(&engine->rpc);
    wd_mail_free(&engine->mail);
    wd_saver_free(&engine->saver);
    wd_publisher_free(&engine->publisher);
    wd_runtime_free(&engine->runtime);
    wd_ops_free(&engine->ops);
    wd_state_free(&engine->state);
    wd_loader_free(&engine->loader);
    wd_buffer_free(&engine->create_args);
    free(engine);
}

const wd_commit *wd_engine_take_commit(wd_engine *engine) {
    wd_saver *saver = &engine->saver;
    if (wd_saver_due_ns(saver, engine->rpc.sessions.count > 0) <= engine->state.now.monotonic_ns) {
        if (engine->state.status.stopping) {
            /* Destroy the systems while what they write can still be saved. */
            wd_mark before = wd_world_mark(engine->state.world);
            wd_systems_destroy(&engine->runtime);
            wd_tick_make_version(engine, before);
        }
        wd_saver_make_commit(saver, false, NULL);
    }
    return wd_saver_take_commit(saver);
}

void wd_engine_commit_done(wd_engine *engine) {
    wd_saver_commit_done(&engine->saver);
    wd_requests_after_commit(&engine->rpc);
    if (engine->saver.is_last) {
        finish_stopping(engine);
    }
}

void wd_engine_commit_now(wd_engine *engine) {
    wd_saver_commit_now(&engine->saver);
}

void wd_engine_redo_commit_as_snapshot(wd_engine *engine) {
    wd_saver_redo_commit_as_snapshot(&engine->saver);
}

void wd_engine_note_space(wd_engine *engine, bool is_short) {
    engine->saver.is_short_of_space = is_short;
}

wd_session *wd_session_open(wd_engine *engine, void *user, const wd_credentials *credentials) {
    return wd_rpc_open_session(&engine->rpc, user, credentials);
}

wd_session *wd_engine_take_ready(wd_engine *engine) {
    return wd_rpc_take_ready(&engine->rpc);
}

void wd_engine_withhold_output(wd_engine *engine) {
    wd_rpc_withhold_output(&engine->rpc);
}

void wd_engine_close_sessions(wd_engine *engine, const char *code, const char *message) {
    wd_rpc_close_sessions(&engine->rpc, code, message);
}

void wd_engine_describe(wd_engine *engine, wd_method_id method, wd_buffer *out) {
    if (method == WD_METHOD_systems) {
        wd_call call = wd_call_of_game(&engine->ops, out, NULL);
        wd_method_systems(&engine->runtime, &call);
    } else {
        wd_rpc_pack_stats(&engine->rpc, out);
    }
}

const wd_host_request *wd_engine_take_host_request(wd_engine *engine) {
    if (engine->state.status.stopping) {
        return NULL;
    }
    const wd_host_request *request = wd_host_requests_take(&engine->rpc);
    return request ? request : wd_mail_take_request(&engine->mail);
}

/* After a replacement that failed. */
static void go_on(wd_engine *engine) {
    /* The host may have got as far as storing the present, which the journal does not follow. */
    engine->saver.snapshot_wanted = true;
    wd_clock_restart(&engine->state.clock, engine->state.now.monotonic_ns);
    wd_requests_schedule_all(&engine->rpc);
}

void wd_engine_finish_host_request(wd_engine *engine, const wd_host_request *request,
                                   wd_bytes result, const wd_error *error) {
    /* Only the mail's requests name a world. */
    if (request->world) {
        wd_mail_finish_request(&engine->mail, request, error);
        return;
    }
    bool replaces = request->present != NULL;
    wd_host_requests_finish(&engine->rpc, request, result, error);
    if (replaces) {
        engine->state.status.stands_still = engine->state.status.is_held;
        error ? go_on(engine)
              : halt(engine, "reopening", "the world was put back to another state");
    }
}

void wd_engine_accept_mail(wd_engine *engine, wd_bytes mail, void *ticket) {
    wd_mail_accept(&engine->mail, mail, ticket);
}

void *wd_engine_take_receipt(wd_engine *engine, bool *delivered) {
    return wd_mail_take_receipt(&engine->mail, delivered);
}
