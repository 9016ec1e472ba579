#include "tick.h"

#include "game/machines.h"
#include "game/messages.h"
#include "game/parents.h"
#include "game/systems.h"
#include "game/watchers.h"
#include "replication/deaths.h"
#include "rpc/notices.h"
#include "rpc/queues.h"
#include "rpc/turns.h"
#include "state/retry_keys.h"

enum { TIDY_EVERY_TICKS = 256 };

/* Drops the messages and waits of entities that have died. */
static void sweep(wd_engine *engine) {
    const wd_entity *reshaped;
    size_t count;
    if (wd_changes_reshaped(engine->state.world, engine->swept, &reshaped, &count)) {
        wd_machines_sweep(&engine->runtime, reshaped, count);
        wd_messages_sweep(&engine->runtime, reshaped, count);
    } else {
        wd_machines_sweep_all(&engine->runtime);
        wd_messages_sweep_all(&engine->runtime);
    }
    engine->swept = wd_changes_now(engine->state.world);
}

static void end_phase(wd_engine *engine, wd_tick_phase phase) {
    uint64_t now_ns = wd_state_stopwatch_ns(&engine->state);
    engine->state.clock.spent_ns[phase] += now_ns - engine->state.clock.phase_began_ns;
    engine->state.clock.phase_began_ns = now_ns;
}

static void simulate(wd_engine *engine) {
    engine->state.clock.full_ticks++;
    engine->state.moment.time_seconds = wd_clock_seconds(&engine->state.clock);
    wd_players_see_off(&engine->runtime);
    /* A fork that was opened without its game keeps its machines as they are. */
    if (engine->state.host.load_game) {
        wd_machines_run_due(&engine->runtime);
    }
    wd_messages_deliver(&engine->runtime);
    end_phase(engine, WD_PHASE_MESSAGES);
    wd_systems_run(&engine->runtime);
    end_phase(engine, WD_PHASE_SYSTEMS);
}

static void settle(wd_engine *engine) {
    wd_parents_settle(&engine->runtime);
    sweep(engine);
    wd_watchers_save(&engine->runtime);
    engine->state.in_tick = false;
    wd_state_make_version(&engine->state);
}

void wd_tick_publish(wd_engine *engine) {
    wd_publish(&engine->publisher);
    wd_notices_send(&engine->rpc);
}

void wd_tick_make_version(wd_engine *engine, wd_mark since) {
    wd_saver_note_requests(&engine->saver, since);
    settle(engine);
    wd_tick_publish(engine);
}

static void open_mail(wd_engine *engine) {
    if (wd_mail_is_waiting(&engine->mail)) {
        wd_mark before = wd_world_mark(engine->state.world);
        wd_mail_open(&engine->mail);
        wd_saver_note_requests(&engine->saver, before);
    }
}

/* Unless `stepping`, a tick of a paused world applies requests and no more. */
static void tick(wd_engine *engine, bool stepping) {
    uint64_t start_ns = engine->state.clock.phase_began_ns = wd_state_stopwatch_ns(&engine->state);
    bool was_paused = engine->state.clock.paused;
    engine->state.in_tick = true;
    engine->state.is_stepping = stepping;
    wd_deaths_forget(&engine->publisher);
    engine->state.moment.tick++;
    engine->state.moment.unix_seconds = engine->state.now.unix_seconds;
    wd_retry_expire(&engine->state);
    open_mail(engine);
    wd_requests_apply(&engine->rpc);
    end_phase(engine, WD_PHASE_REQUESTS);
    if (stepping || !(was_paused || engine->state.clock.paused)) {
        simulate(engine);
    }
    settle(engine);
    end_phase(engine, WD_PHASE_SETTLING);
    /* Deltas go first, so that a client's copy shows a write by the time that it is answered. */
    wd_tick_publish(engine);
    wd_requests_release_replies(&engine->rpc);
    engine->state.is_stepping = false;
    end_phase(engine, WD_PHASE_DELTAS);

    wd_game_tidy(engine->runtime.game);
    if (engine->state.moment.tick % TIDY_EVERY_TICKS == 0 ||
        wd_world_archetype_count(engine->state.world) > engine->state.limits.archetypes) {
        wd_world_tidy(engine->state.world);
    }
    end_phase(engine, WD_PHASE_TIDYING);
    engine->state.is_catching_up =
        engine->state.clock.phase_began_ns >= wd_clock_due_ns(&engine->state.clock);
    wd_clock_note_duration(&engine->state.clock, engine->state.clock.phase_began_ns - start_ns);
}

static bool has_nothing_to_do(const wd_engine *engine) {
    bool is_idle = engine->rpc.sessions.count == 0 && !wd_mail_is_waiting(&engine->mail) &&
                   !wd_systems_would_run(&engine->runtime);
    for (wd_due_queue queue = 0; is_idle && queue < WD_QUEUE_COUNT; queue++) {
        is_idle = queue == WD_RETRY_KEYS_BY_CLOCK || queue == WD_FAILURES_BY_WORTH ||
                  engine->state.records.queues[queue].count == 0;
    }
    return is_idle;
}

static void wake(wd_engine *engine) {
    uint64_t ticks = wd_clock_take_all(&engine->state.clock, engine->state.now.monotonic_ns);
    engine->sleeps = false;
    if (ticks) {
        engine->state.moment.tick += ticks;
        engine->state.clock.full_ticks += ticks;
        engine->state.moment.time_seconds = wd_clock_seconds(&engine->state.clock);
        wd_state_make_version(&engine->state);
    }
}

static bool is_running(const wd_engine *engine) {
    return !engine->state.status.stopping && !engine->state.status.stands_still &&
           engine->state.versions.durable;
}

static uint64_t tick_due_ns(const wd_engine *engine) {
    if (!is_running(engine) || engine->sleeps) {
        return WD_NEVER;
    }
    if (engine->state.clock.paused) {
        return engine->rpc.writers.count || wd_mail_is_waiting(&engine->mail) ? 0 : WD_NEVER;
    }
    return wd_clock_due_ns(&engine->state.clock);
}

uint64_t wd_engine_advance(wd_engine *engine, wd_now now) {
    engine->state.now = now;
    wd_log_catch_up(&engine->state);
    if (engine->sleeps) {
        wake(engine);
    }
    for (wd_slice slice = wd_slice_begin(&engine->rpc); wd_slice_run(&engine->rpc, &slice);) {
        tick(engine, true);
    }
    if (tick_due_ns(engine) <= now.monotonic_ns) {
        if (!engine->state.clock.paused) {
            wd_clock_take_tick(&engine->state.clock, now.monotonic_ns,
                               engine->state.limits.catch_up_ticks);
        }
        tick(engine, false);
    } else if (wd_publisher_due_ns(&engine->publisher) <= now.monotonic_ns) {
        wd_tick_publish(engine);
        wd_requests_release_replies(&engine->rpc);
    }
    wd_rpc_free_ended(&engine->rpc);

    engine->sleeps = is_running(engine) && !engine->state.clock.paused && has_nothing_to_do(engine);

    uint64_t deadline_ns =
        WD_MIN(wd_requests_due_ns(&engine->rpc),
               WD_MIN(tick_due_ns(engine), wd_publisher_due_ns(&engine->publisher)));
    if (is_running(engine)) {
        wd_mail_dispatch(&engine->mail);
        deadline_ns = WD_MIN(deadline_ns, engine->mail.due_ns);
    }
    /* A commit that is due by now is the host's to take, and needs no timer. */
    uint64_t commit_ns = wd_saver_due_ns(&engine->saver, engine->rpc.sessions.count > 0);
    deadline_ns = commit_ns > now.monotonic_ns ? WD_MIN(deadline_ns, commit_ns) : deadline_ns;
    return WD_MAX(deadline_ns, now.monotonic_ns);
}
