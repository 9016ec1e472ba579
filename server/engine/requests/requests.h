/* When each request runs, and when its reply may go. A connection's requests keep their order: the
 * next one waits for a tick if it is a write, and else runs between ticks as soon as it can. A
 * player's also wait for their share of the time: see game/accounts.h. */
#ifndef ENGINE_REQUESTS_H
#define ENGINE_REQUESTS_H

#include "requests/session.h"

/* schedule.c */

/* Lists the session for whatever its next request waits for. */
void wd_requests_schedule(wd_session *session);
void wd_requests_schedule_all(wd_engine *engine);

/* At the start of a tick: the connections in rotation, up to a budget of work. */
void wd_requests_apply(wd_engine *engine);

/* One slice of reads, steps and the like. */
void wd_requests_run_between_ticks(wd_engine *engine);

/* When there is next something for that to do. */
uint64_t wd_requests_due_ns(const wd_engine *engine);
void wd_requests_after_commit(wd_engine *engine);

/* execute.c: runs the session's next request. False if it has to wait instead. */
bool wd_request_execute(wd_session *session);

/* replies.c. A reply is packed at the end of `held`, and then described to `hold`. */
void wd_reply_hold(wd_session *session, size_t start, wd_held_reply reply);

/* Answers a `step` or an errand. `error` is NULL if it went well. */
void wd_reply_to_deferred(wd_session *session, wd_bytes result, const wd_error *error,
                          bool needs_disk);
void wd_reply_release(wd_session *session);
void wd_requests_release_replies(wd_engine *engine);

/* Whether it is answered between ticks: a read, or the call of a read-only command. */
bool wd_request_is_read(const wd_engine *engine, const wd_method *method,
                        const wd_message *message);

#endif
