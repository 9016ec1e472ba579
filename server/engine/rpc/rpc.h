/* The RPC layer: connections' requests, from their bytes to their replies'.
 *
 *     input.c      cuts a session's input into requests
 *     queues.c     lists the session for whatever its next request waits for
 *     turns.c      gives the listed sessions their turns, in a tick or between ticks
 *     execute.c    admits a request, runs it in a transaction and packs its failure
 *     dispatch.c   finds its handler, which reads the arguments and calls an operation
 *     replies.c    holds the reply until its version is finished, or is on disk
 *
 * A connection's requests keep their order. The next one waits for a tick if it is a write, and
 * else runs between ticks. A player's also wait for their share of the time: see game/accounts.h.
 */
#ifndef ENGINE_RPC_RPC_H
#define ENGINE_RPC_RPC_H

#include "commit/saver.h"
#include "engine/session.h"
#include "mail/mail.h"
#include "replication/publisher.h"

typedef WD_VECTOR(wd_session *) wd_sessions;

typedef struct wd_rpc {
    wd_state *state;
    wd_runtime *runtime;
    wd_publisher *publisher;
    wd_saver *saver;
    wd_mail *mail;

    wd_sessions sessions;
    wd_string_map by_identity; /* to a wd_sessions */
    uint64_t last_session_id;

    wd_sessions writers;         /* whose next request waits for a tick, in rotation */
    wd_sessions runnable;        /* whose next request can run between ticks */
    wd_sessions throttled;       /* whose player has used up their share of the time */
    wd_sessions holders;         /* with replies that wait */
    wd_sessions ended;           /* to be freed */
    uint64_t throttled_until_ns; /* when to look at `throttled` again */
    bool writers_were_left, runnable_were_left; /* the last time, for lack of time */
    bool store_is_awaited;                      /* by a request that takes a snapshot */

    msgpack_zone zone; /* for the request that is running */
    WD_VECTOR(struct wd_queued_request *) host_requests;
    size_t transfers;   /* exports and imports in progress */
    bool has_shown_ids; /* a client may have seen an entity id since the world was opened */
} wd_rpc;

void wd_rpc_init(wd_rpc *rpc, wd_runtime *runtime, wd_publisher *publisher, wd_saver *saver,
                 wd_mail *mail);

/* Frees any sessions that are left. */
void wd_rpc_free(wd_rpc *rpc);

/* As engine/engine.h describes them. */
wd_session *wd_rpc_open_session(wd_rpc *rpc, void *user, const wd_credentials *credentials);
wd_session *wd_rpc_take_ready(wd_rpc *rpc);
void wd_rpc_close_sessions(wd_rpc *rpc, const char *code, const char *message);
void wd_rpc_withhold_output(wd_rpc *rpc);
void wd_rpc_abandon(wd_rpc *rpc, const char *cause);

/* Frees the sessions that were released and have run all their requests. */
void wd_rpc_free_ended(wd_rpc *rpc);

/* Packs what `stats` gives. */
void wd_rpc_pack_stats(const wd_rpc *rpc, wd_buffer *out);

#endif
