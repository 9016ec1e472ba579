/* A client's session with a daemon: joining, following redirects, handing out what arrives,
 * noticing silence, and coming back with back-off. It does I/O only through its transport. */
#ifndef CLIENT_SESSION_H
#define CLIENT_SESSION_H

#include "client/tap.h"
#include "core/copies.h"

typedef struct wd_client_session wd_client_session;

typedef struct wd_client_status {
    wd_client_state state;
    wd_error failure;          /* what ended the last connection or attempt */
    wd_data *joined;           /* the reply to the latest `join` */
    wd_server_address address; /* the server in use, or where that redirected to */
    bool is_closing;
} wd_client_status;

/* `handle` is only passed to callbacks. `tap` may be NULL. Fails on a bad address. */
wd_client_session *wd_client_session_create(const wd_client_def *def, const wd_tap *tap,
                                            wd_transport *transport, wd_client *handle,
                                            wd_error *error);

/* Stops the callbacks of state and copies, and further messages. A callback may call it. */
void wd_client_session_begin_closing(wd_client_session *session);

/* After that, and never from a callback. It fails the requests that are unanswered. */
void wd_client_session_destroy(wd_client_session *session);

const wd_client_status *wd_client_session_status(const wd_client_session *session);
wd_request_queue *wd_client_session_requests(const wd_client_session *session);
wd_copies *wd_client_session_copies(const wd_client_session *session);
void wd_client_session_set_token(wd_client_session *session, const char *token);

/* Does the I/O and the work that is due, without waiting. */
void wd_client_session_advance(wd_client_session *session);

/* When there is next something to do, even with no I/O. */
double wd_client_session_deadline(const wd_client_session *session);

#endif
