#include "rpc/turns.h"

#include "rpc/queues.h"
#include "rpc/replies.h"
#include "rpc/request.h"

enum { SLICE_NS = 2000000, TURN_REQUESTS = 32 };

static wd_account *account_of(void *session) {
    wd_player *player = wd_session_player(session);
    return player ? &player->account : NULL;
}

/* What is left of a tick's time for requests, and how much of that players may have. */
typedef struct budget {
    uint64_t all_ns, players_ns;
} budget;

/* Returns whether it has more for this tick. */
static bool take_turn(wd_session *session, budget *left) {
    wd_rpc *rpc = session->rpc;
    bool is_players = session->role == WD_PLAYER;
    for (int i = 0; i < TURN_REQUESTS; i++) {
        uint64_t room_ns = is_players ? WD_MIN(left->players_ns, left->all_ns) : left->all_ns;
        if (!room_ns || !wd_session_may_run(session) || !wd_request_execute(session)) {
            return false;
        }
        /* A player's debt is in their account. */
        if (rpc->state->work_ns > room_ns && !rpc->state->clock.paused && !is_players) {
            session->debt_ns = rpc->state->work_ns - room_ns;
        }
        left->all_ns -= WD_MIN(rpc->state->work_ns, room_ns);
        left->players_ns -= is_players ? WD_MIN(rpc->state->work_ns, room_ns) : 0;
    }
    return wd_session_can_go_on(session);
}

/* Players leave a quarter of the allowance if any other role is waiting. */
static budget budget_for(const wd_sessions *line, uint64_t allowance_ns) {
    for (size_t i = 0; i < line->count; i++) {
        if (line->items[i]->role != WD_PLAYER) {
            return (budget){allowance_ns, allowance_ns - allowance_ns / 4};
        }
    }
    return (budget){allowance_ns, allowance_ns};
}

void wd_requests_apply(wd_rpc *rpc) {
    if (rpc->writers.count == 0) {
        return;
    }
    if (rpc->writers_were_left) {
        wd_accounts_rank(rpc->runtime, rpc->writers.items, rpc->writers.count, account_of,
                         WD_WORK_REQUESTS);
    }
    const uint64_t allowance_ns =
        WD_SECOND_NS / rpc->state->clock.rate_hz * rpc->state->limits.request_work_percent / 100;
    budget left = budget_for(&rpc->writers, allowance_ns);
    wd_mark before = wd_world_mark(rpc->state->world);
    wd_sessions line = rpc->writers, served = {0};
    rpc->writers = (wd_sessions){0};

    size_t next = 0, first_round = line.count;
    for (; next < line.count && left.all_ns; next++) {
        wd_session *session = line.items[next];
        if (next < first_round) {
            session->debt_ns -= rpc->state->clock.paused ? session->debt_ns
                                                         : WD_MIN(session->debt_ns, allowance_ns);
        }
        bool goes_on = session->debt_ns == 0 && take_turn(session, &left);
        wd_vector_push(goes_on ? &line : &served, session);
    }
    /* Those whose turn did not come go first in the next tick. */
    for (; next < line.count; next++) {
        wd_vector_push(&rpc->writers, line.items[next]);
    }
    for (size_t i = 0; i < served.count; i++) {
        served.items[i]->lists &= ~(unsigned)WD_IN_WRITERS;
        wd_requests_schedule(served.items[i]);
    }
    rpc->writers_were_left = rpc->writers.count > 0;
    wd_vector_free(&line);
    wd_vector_free(&served);
    wd_saver_note_requests(rpc->saver, before);
}

static void finish_step(wd_session *session) {
    if (session->steps_left && --session->steps_left == 0) {
        wd_buffer tick = {0};
        wd_pack_uint(&tick, session->rpc->state->moment.tick);
        wd_reply_to_deferred(session, wd_buffer_bytes(&tick), NULL, true);
        wd_buffer_free(&tick);
    }
}

/* Until it has to wait, wants a step, or the slice is over. */
static void run_session(wd_session *session, wd_slice *slice) {
    do {
        if (slice->awaits_step) {
            slice->awaits_step = false;
            finish_step(session);
        } else if (session->steps_left && wd_requests_are_open(session->rpc)) {
            slice->awaits_step = true;
            return;
        } else if (!wd_session_may_run(session) || wd_session_next_waits_for_tick(session) ||
                   !wd_request_execute(session)) {
            return;
        }
        wd_reply_release(session);
    } while (wd_state_stopwatch_ns(session->rpc->state) < slice->until_ns);
}

wd_slice wd_slice_begin(wd_rpc *rpc) {
    wd_sessions *runnable = &rpc->runnable;
    wd_requests_wake_throttled(rpc);
    if (runnable->count == 0) {
        return (wd_slice){0};
    }
    if (rpc->runnable_were_left) {
        wd_accounts_rank(rpc->runtime, runnable->items, runnable->count, account_of,
                         WD_WORK_REQUESTS);
    }
    return (wd_slice){.count = runnable->count,
                      .until_ns = wd_state_stopwatch_ns(rpc->state) + SLICE_NS};
}

bool wd_slice_run(wd_rpc *rpc, wd_slice *slice) {
    wd_sessions *runnable = &rpc->runnable;
    if (slice->count == 0) {
        return false;
    }
    do {
        wd_session *session = runnable->items[slice->next];
        run_session(session, slice);
        if (slice->awaits_step) {
            return true;
        }
        session->lists &= ~(unsigned)WD_IN_RUNNABLE;
        wd_requests_schedule(session);
    } while (++slice->next < slice->count && wd_state_stopwatch_ns(rpc->state) < slice->until_ns);
    runnable->count -= slice->next;
    memmove(runnable->items, runnable->items + slice->next, runnable->count * sizeof(wd_session *));
    rpc->runnable_were_left = runnable->count > 0;
    return false;
}
