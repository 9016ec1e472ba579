/* One request of a client's while it runs: a call, and the session that it came on. */
#ifndef ENGINE_RPC_REQUEST_H
#define ENGINE_RPC_REQUEST_H

#include "rpc/session.h"

typedef struct wd_request {
    wd_call call;
    wd_rpc *rpc;
    wd_session *session;
    uint32_t subscription; /* out: that it made */
} wd_request;

/* The methods that need a session, the store or the mail. */
/* clang-format off */
#define WD_SESSION_METHODS(X) \
    X(batch) X(call) X(clients) X(drop_failures) X(drop_label) X(export) \
    X(failures) X(fork) X(import) X(join) X(pause) X(ping) \
    X(reload) X(restore) X(resume) X(retry_failures) X(snapshot) X(stats) \
    X(step) X(subscribe) X(unsubscribe)
/* clang-format on */

#define WD_DECLARE_HANDLER(name) bool wd_method_##name(wd_request *request);
WD_SESSION_METHODS(WD_DECLARE_HANDLER)
#undef WD_DECLARE_HANDLER

/* execute.c. Runs the session's next request. False if it has to wait instead. */
bool wd_request_execute(wd_session *session);

/* dispatch.c. Checks the arguments and packs the result. The caller undoes a failure. */
bool wd_request_run(wd_request *request, const wd_method *method, const msgpack_object *args);

/* join.c. Whether a `join` with these arguments would make it a player's, which is a write. */
bool wd_join_is_a_players(const wd_session *session, const msgpack_object *args);

/* transfers.c. Drops the session's export or import, if it has one. */
void wd_transfer_end(wd_session *session);

#endif
