/* What each session's next request waits for: a tick, its player's share of the time, or nothing.
 */
#ifndef ENGINE_RPC_QUEUES_H
#define ENGINE_RPC_QUEUES_H

#include "rpc/session.h"

/* Lists the session for whatever its next request waits for. */
void wd_requests_schedule(wd_session *session);
void wd_requests_schedule_all(wd_rpc *rpc);
void wd_requests_wake_throttled(wd_rpc *rpc);

/* Sends the replies whose versions are ready, and schedules the requests behind them. */
void wd_requests_release_replies(wd_rpc *rpc);

/* The same after a commit, for which some requests wait too. */
void wd_requests_after_commit(wd_rpc *rpc);

/* When there is next something to run between ticks. */
uint64_t wd_requests_due_ns(const wd_rpc *rpc);

/* Whether it is answered between ticks: a read, or the call of a read-only command. */
bool wd_request_is_read(const wd_rpc *rpc, const wd_method *method, const wd_message *message);

bool wd_requests_are_open(const wd_rpc *rpc);
bool wd_session_next_waits_for_tick(wd_session *session);

/* Whether nothing holds its next request back; and whether there is also time for it now. */
bool wd_session_can_go_on(const wd_session *session);
bool wd_session_may_run(const wd_session *session);

#endif
