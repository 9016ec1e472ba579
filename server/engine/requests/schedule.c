#include "core/tick.h"
#include "game/players.h"
#include "requests/requests.h"

enum { SLICE_NS = 2000000, TURN_REQUESTS = 32 };

/* Throttled sessions are woken this much late, so that many wake together. */
enum { WAKE_SLACK_NS = 5000000 };

static bool next_waits_for_tick(wd_session *session) {
    wd_message message;
    if (!session->next_method && wd_message_peek(wd_session_next(session), &message)) {
        session->next_method = wd_method_find(message.method, NULL);
        session->next_is_read = wd_request_is_read(session->engine, session->next_method, &message);
    }
    const wd_method *method = session->next_method;
    return session->next_needs_tick || (method && method->kind == WD_WRITE &&
                                        !session->next_is_read && !session->engine->read_only);
}

/* Until the first commit is done, nothing that a client could see is sure to last. */
static bool is_open(const wd_engine *engine) {
    return !engine->stopping && !engine->stands_still &&
           (engine->saver.durable_version || engine->read_only);
}

static bool can_go_on(const wd_session *session) {
    return is_open(session->engine) && wd_session_waiting(session) &&
           !wd_session_is_deferred(session) && !session->awaits_store &&
           !wd_session_is_backed_up(session);
}

/* When its player is next within their share. */
static uint64_t ready_ns(const wd_session *session) {
    const wd_player *player = wd_session_player(session);
    return player ? wd_account_ready_ns(&player->account, WD_WORK_REQUESTS) : 0;
}

static bool may_run(const wd_session *session) {
    const wd_engine *engine = session->engine;
    wd_player *player = wd_session_player(session);
    return can_go_on(session) &&
           (!player || (ready_ns(session) <= engine->state.now.monotonic_ns &&
                        wd_account_has_time(engine, &player->account, WD_WORK_REQUESTS,
                                            wd_state_stopwatch_ns(&engine->state))));
}

static void enlist_for_next(wd_session *session) {
    wd_engine *engine = session->engine;
    if (ready_ns(session) > engine->state.now.monotonic_ns) {
        uint64_t others_ns = engine->throttled.count ? engine->throttled_until_ns : WD_NEVER;
        engine->throttled_until_ns = WD_MIN(others_ns, ready_ns(session) + WAKE_SLACK_NS);
        wd_session_enlist(session, &engine->throttled, WD_IN_THROTTLED);
    } else if (next_waits_for_tick(session)) {
        wd_session_enlist(session, &engine->writers, WD_IN_WRITERS);
    } else {
        wd_session_enlist(session, &engine->runnable, WD_IN_RUNNABLE);
    }
}

void wd_requests_schedule(wd_session *session) {
    wd_engine *engine = session->engine;
    if (is_open(engine) && session->steps_left) {
        wd_session_enlist(session, &engine->runnable, WD_IN_RUNNABLE);
    } else if (!(session->lists & (WD_IN_WRITERS | WD_IN_RUNNABLE | WD_IN_THROTTLED)) &&
               can_go_on(session)) {
        enlist_for_next(session);
    }
    wd_session_review(session);
}

static void wake_throttled(wd_engine *engine) {
    if (engine->throttled.count == 0 ||
        engine->state.now.monotonic_ns < engine->throttled_until_ns) {
        return;
    }
    wd_sessions woken = engine->throttled;
    engine->throttled = (wd_sessions){0};
    for (size_t i = 0; i < woken.count; i++) {
        woken.items[i]->lists &= ~(unsigned)WD_IN_THROTTLED;
        wd_requests_schedule(woken.items[i]);
    }
    wd_vector_free(&woken);
}

uint64_t wd_requests_due_ns(const wd_engine *engine) {
    return engine->runnable.count    ? 0
           : engine->throttled.count ? engine->throttled_until_ns
                                     : WD_NEVER;
}

/* What is left of a tick's time for requests, and how much of that players may have. */
typedef struct budget {
    uint64_t all_ns, players_ns;
} budget;

/* Returns whether it has more for this tick. */
static bool take_turn(wd_session *session, budget *left) {
    wd_engine *engine = session->engine;
    bool is_players = session->role == WD_PLAYER;
    for (int i = 0; i < TURN_REQUESTS; i++) {
        uint64_t room_ns = is_players ? WD_MIN(left->players_ns, left->all_ns) : left->all_ns;
        if (!room_ns || !may_run(session) || !wd_request_execute(session)) {
            return false;
        }
        /* A player's debt is in their account. */
        if (engine->state.work_ns > room_ns && !engine->state.clock.paused && !is_players) {
            session->debt_ns = engine->state.work_ns - room_ns;
        }
        left->all_ns -= WD_MIN(engine->state.work_ns, room_ns);
        left->players_ns -= is_players ? WD_MIN(engine->state.work_ns, room_ns) : 0;
    }
    return can_go_on(session);
}

/* Players leave a quarter of it if anyone else is waiting. */
static budget budget_for(const wd_sessions *line, uint64_t allowance_ns) {
    for (size_t i = 0; i < line->count; i++) {
        if (line->items[i]->role != WD_PLAYER) {
            return (budget){allowance_ns, allowance_ns - allowance_ns / 4};
        }
    }
    return (budget){allowance_ns, allowance_ns};
}

void wd_requests_apply(wd_engine *engine) {
    if (engine->writers.count == 0) {
        return;
    }
    if (engine->writers_were_left) {
        wd_sessions_rank(engine, &engine->writers, WD_WORK_REQUESTS);
    }
    const uint64_t allowance_ns = WD_SECOND_NS / engine->state.clock.rate_hz *
                                  engine->state.limits.request_work_percent / 100;
    budget left = budget_for(&engine->writers, allowance_ns);
    wd_mark before = wd_world_mark(engine->state.world);
    wd_sessions line = engine->writers, served = {0};
    engine->writers = (wd_sessions){0};

    size_t next = 0, first_round = line.count;
    for (; next < line.count && left.all_ns; next++) {
        wd_session *session = line.items[next];
        if (next < first_round) {
            session->debt_ns -= engine->state.clock.paused ? session->debt_ns
                                                           : WD_MIN(session->debt_ns, allowance_ns);
        }
        bool goes_on = session->debt_ns == 0 && take_turn(session, &left);
        wd_vector_push(goes_on ? &line : &served, session);
    }
    /* Those whose turn did not come go first in the next tick. */
    for (; next < line.count; next++) {
        wd_vector_push(&engine->writers, line.items[next]);
    }
    for (size_t i = 0; i < served.count; i++) {
        served.items[i]->lists &= ~(unsigned)WD_IN_WRITERS;
        wd_requests_schedule(served.items[i]);
    }
    engine->writers_were_left = engine->writers.count > 0;
    wd_vector_free(&line);
    wd_vector_free(&served);
    wd_saver_note_requests(engine, before);
}

static void step_once(wd_session *session) {
    wd_tick(session->engine, true);
    if (session->steps_left && --session->steps_left == 0) {
        wd_buffer tick = {0};
        wd_pack_uint(&tick, session->engine->state.moment.tick);
        wd_reply_to_deferred(session, wd_buffer_bytes(&tick), NULL, true);
        wd_buffer_free(&tick);
    }
}

static void run_slice(wd_session *session, uint64_t until_ns) {
    do {
        if (session->steps_left && is_open(session->engine)) {
            step_once(session);
        } else if (!may_run(session) || next_waits_for_tick(session) ||
                   !wd_request_execute(session)) {
            return;
        }
        wd_reply_release(session);
    } while (wd_state_stopwatch_ns(&session->engine->state) < until_ns);
}

void wd_requests_run_between_ticks(wd_engine *engine) {
    wd_sessions *runnable = &engine->runnable;
    wake_throttled(engine);
    if (runnable->count == 0) {
        return;
    }
    if (engine->runnable_were_left) {
        wd_sessions_rank(engine, runnable, WD_WORK_REQUESTS);
    }
    uint64_t until_ns = wd_state_stopwatch_ns(&engine->state) + SLICE_NS;
    size_t next = 0, listed = runnable->count;
    do {
        wd_session *session = runnable->items[next++];
        run_slice(session, until_ns);
        session->lists &= ~(unsigned)WD_IN_RUNNABLE;
        wd_requests_schedule(session);
    } while (next < listed && wd_state_stopwatch_ns(&engine->state) < until_ns);
    runnable->count -= next;
    memmove(runnable->items, runnable->items + next, runnable->count * sizeof(wd_session *));
    engine->runnable_were_left = runnable->count > 0;
}

void wd_requests_schedule_all(wd_engine *engine) {
    engine->store_is_awaited = false;
    for (size_t i = 0; i < engine->sessions.count; i++) {
        engine->sessions.items[i]->awaits_store = false;
        wd_requests_schedule(engine->sessions.items[i]);
    }
}

void wd_requests_after_commit(wd_engine *engine) {
    wd_requests_release_replies(engine);
    if (engine->saver.is_last) {
        wd_engine_finish_stopping(engine);
    } else if (engine->store_is_awaited || engine->saver.commits == 1) {
        wd_requests_schedule_all(engine);
    }
}
