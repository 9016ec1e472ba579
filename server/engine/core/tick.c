#include "core/tick.h"

#include "game/install.h"
#include "game/machines.h"
#include "game/messages.h"
#include "game/parents.h"
#include "game/players.h"
#include "game/systems.h"
#include "methods/retry.h"
#include "replication/publisher.h"
#include "requests/requests.h"

enum { TIDY_EVERY_TICKS = 256 };

/* Drops the messages and waits of entities that have died. */
static void sweep(wd_engine *engine) {
    const wd_entity *reshaped;
    size_t count;
    if (wd_changes_reshaped(engine->world, engine->swept, &reshaped, &count)) {
        wd_machines_sweep(engine, reshaped, count);
        wd_messages_sweep(engine, reshaped, count);
    } else {
        wd_machines_sweep_all(engine);
        wd_messages_sweep_all(engine);
    }
    engine->swept = wd_changes_now(engine->world);
}

static void simulate(wd_engine *engine) {
    engine->clock.full_ticks++;
    engine->moment.time_seconds = wd_clock_seconds(&engine->clock);
    wd_players_see_off(engine);
    wd_machines_run_due(engine);
    wd_messages_deliver(engine);
    wd_systems_run(engine);
}

void wd_tick_make_version(wd_engine *engine) {
    wd_parents_settle(engine);
    sweep(engine);
    engine->in_tick = false;
    engine->saver.version++;
    wd_publish(engine);
}

void wd_tick(wd_engine *engine, bool stepping) {
    uint64_t start_ns = wd_engine_stopwatch_ns(engine);
    bool was_paused = engine->clock.paused;
    engine->in_tick = true;
    engine->moment.tick++;
    engine->moment.unix_seconds = engine->now.unix_seconds;
    wd_retry_expire(engine);
    wd_requests_apply(engine);
    if (stepping || !(was_paused || engine->clock.paused)) {
        simulate(engine);
    }
    /* Deltas go first, so that a client's copy shows a write by the time that it is answered. */
    wd_tick_make_version(engine);
    wd_requests_release_replies(engine);

    wd_game_tidy(engine->game);
    if (engine->moment.tick % TIDY_EVERY_TICKS == 0 ||
        wd_world_archetype_count(engine->world) > engine->limits.archetypes) {
        wd_world_tidy(engine->world);
    }
    wd_clock_note_duration(&engine->clock, wd_engine_stopwatch_ns(engine) - start_ns);
}

static uint64_t tick_due_ns(const wd_engine *engine) {
    if (engine->stopping || engine->saver.durable_version == 0) {
        return WD_NEVER;
    }
    if (engine->clock.paused) {
        return engine->writers.count ? 0 : WD_NEVER;
    }
    return wd_clock_due_ns(&engine->clock);
}

uint64_t wd_engine_advance(wd_engine *engine, wd_now now) {
    engine->now = now;
    wd_log_catch_up(engine);
    if (engine->reload_wanted && !engine->stopping && engine->saver.durable_version) {
        engine->reload_wanted = false;
        wd_game_reload_and_log(engine);
    }
    wd_requests_run_between_ticks(engine);
    if (tick_due_ns(engine) <= now.monotonic_ns) {
        if (!engine->clock.paused) {
            wd_clock_take_tick(&engine->clock, now.monotonic_ns, engine->limits.catch_up_ticks);
        }
        wd_tick(engine, false);
    } else if (wd_publisher_due_ns(engine) <= now.monotonic_ns) {
        wd_publish(engine);
    }
    wd_sessions_free_ended(engine);

    /* A commit that is due by now is the host's to take, and needs no timer. */
    uint64_t commit_ns = wd_saver_due_ns(engine),
             deadline_ns = engine->runnable.count ? 0 : tick_due_ns(engine);
    deadline_ns = WD_MIN(deadline_ns, wd_publisher_due_ns(engine));
    deadline_ns = commit_ns > now.monotonic_ns ? WD_MIN(deadline_ns, commit_ns) : deadline_ns;
    return WD_MAX(deadline_ns, now.monotonic_ns);
}
