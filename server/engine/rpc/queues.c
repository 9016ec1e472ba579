#include "rpc/queues.h"

#include "game/commands.h"
#include "rpc/replies.h"

/* Throttled sessions are woken this much late, so that many wake together. */
enum { WAKE_SLACK_NS = 5000000 };

bool wd_request_is_read(const wd_rpc *rpc, const wd_method *method, const wd_message *message) {
    return method && (method->kind == WD_READ ||
                      (method->id == WD_METHOD_call &&
                       wd_command_is_read_only(rpc->runtime->game, message->first_text)));
}

bool wd_session_next_waits_for_tick(wd_session *session) {
    wd_message message;
    if (!session->next_method && wd_message_peek(wd_session_next(session), &message)) {
        session->next_method = wd_method_find(message.method, NULL);
        session->next_is_read = wd_request_is_read(session->rpc, session->next_method, &message);
    }
    const wd_method *method = session->next_method;
    return session->next_needs_tick ||
           (method && method->kind == WD_WRITE && !session->next_is_read &&
            !session->rpc->state->status.read_only);
}

/* Requests wait for the first commit: until then, a crash could undo whatever they saw. */
bool wd_requests_are_open(const wd_rpc *rpc) {
    return !rpc->state->status.stopping && !rpc->state->status.stands_still &&
           (rpc->state->versions.durable || rpc->state->status.read_only);
}

bool wd_session_can_go_on(const wd_session *session) {
    return wd_requests_are_open(session->rpc) && wd_session_waiting(session) &&
           !wd_session_is_deferred(session) && !session->awaits_store &&
           !wd_session_is_backed_up(session);
}

/* When its player is next within their share. */
static uint64_t ready_ns(const wd_session *session) {
    const wd_player *player = wd_session_player(session);
    return player ? wd_account_ready_ns(&player->account, WD_WORK_REQUESTS) : 0;
}

bool wd_session_may_run(const wd_session *session) {
    const wd_rpc *rpc = session->rpc;
    wd_player *player = wd_session_player(session);
    return wd_session_can_go_on(session) &&
           (!player || (ready_ns(session) <= rpc->state->now.monotonic_ns &&
                        wd_account_has_time(rpc->runtime, &player->account, WD_WORK_REQUESTS,
                                            wd_state_stopwatch_ns(rpc->state))));
}

static void enlist_for_next(wd_session *session) {
    wd_rpc *rpc = session->rpc;
    if (ready_ns(session) > rpc->state->now.monotonic_ns) {
        uint64_t others_ns = rpc->throttled.count ? rpc->throttled_until_ns : WD_NEVER;
        rpc->throttled_until_ns = WD_MIN(others_ns, ready_ns(session) + WAKE_SLACK_NS);
        wd_session_enlist(session, &rpc->throttled, WD_IN_THROTTLED);
    } else if (wd_session_next_waits_for_tick(session)) {
        wd_session_enlist(session, &rpc->writers, WD_IN_WRITERS);
    } else {
        wd_session_enlist(session, &rpc->runnable, WD_IN_RUNNABLE);
    }
}

void wd_requests_schedule(wd_session *session) {
    wd_rpc *rpc = session->rpc;
    if (wd_requests_are_open(rpc) && session->steps_left) {
        wd_session_enlist(session, &rpc->runnable, WD_IN_RUNNABLE);
    } else if (!(session->lists & (WD_IN_WRITERS | WD_IN_RUNNABLE | WD_IN_THROTTLED)) &&
               wd_session_can_go_on(session)) {
        enlist_for_next(session);
    }
    wd_session_review(session);
}

void wd_requests_wake_throttled(wd_rpc *rpc) {
    if (rpc->throttled.count == 0 || rpc->state->now.monotonic_ns < rpc->throttled_until_ns) {
        return;
    }
    wd_sessions woken = rpc->throttled;
    rpc->throttled = (wd_sessions){0};
    for (size_t i = 0; i < woken.count; i++) {
        woken.items[i]->lists &= ~(unsigned)WD_IN_THROTTLED;
        wd_requests_schedule(woken.items[i]);
    }
    wd_vector_free(&woken);
}

uint64_t wd_requests_due_ns(const wd_rpc *rpc) {
    return rpc->runnable.count ? 0 : rpc->throttled.count ? rpc->throttled_until_ns : WD_NEVER;
}

void wd_requests_schedule_all(wd_rpc *rpc) {
    rpc->store_is_awaited = false;
    for (size_t i = 0; i < rpc->sessions.count; i++) {
        rpc->sessions.items[i]->awaits_store = false;
        wd_requests_schedule(rpc->sessions.items[i]);
    }
}

void wd_requests_release_replies(wd_rpc *rpc) {
    wd_sessions *holders = &rpc->holders;
    size_t kept = 0;
    for (size_t i = 0; i < holders->count; i++) {
        wd_session *session = holders->items[i];
        wd_reply_release(session);
        wd_requests_schedule(session);
        if (session->next_reply < session->replies.count) {
            holders->items[kept++] = session;
        } else {
            session->lists &= ~(unsigned)WD_IN_HOLDERS;
        }
    }
    holders->count = kept;
}

void wd_requests_after_commit(wd_rpc *rpc) {
    wd_requests_release_replies(rpc);
    if (!rpc->saver->is_last && (rpc->store_is_awaited || rpc->saver->commits == 1)) {
        wd_requests_schedule_all(rpc);
    }
}
