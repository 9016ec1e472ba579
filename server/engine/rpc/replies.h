/* Replies wait, in order, until the version of the world that they tell of is finished or, for a
 * write, on disk. So a client never acts on something that a crash could take back. */
#ifndef ENGINE_RPC_REPLIES_H
#define ENGINE_RPC_REPLIES_H

#include "rpc/session.h"

/* A reply is packed at the end of `held`, from `start` on, and then described to this. */
void wd_reply_hold(wd_session *session, size_t start, wd_held_reply reply);

/* Answers a `step` or a host request. `error` is NULL if it went well. */
void wd_reply_to_deferred(wd_session *session, wd_bytes result, const wd_error *error,
                          bool needs_disk);

/* Moves those that may go to the output. */
void wd_reply_release(wd_session *session);

/* Answers the held writes, and every request that has not run, with this error. */
void wd_replies_fail_writes(wd_session *session, const wd_error *error);

#endif
