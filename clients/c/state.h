/* What a client's parts share. client.c makes and polls it, connection.c joins and reconnects,
 * inbox.c hands out what arrives, requests.c keeps what is unanswered, and subscriptions.c keeps
 * the copies. */
#ifndef CLIENT_STATE_H
#define CLIENT_STATE_H

#include "base/arena.h"
#include "client/load.h"
#include "data.h"
#include "homes.h"
#include "link.h"
#include "protocol/frame.h"

/* No request has this id but the `join`. */
enum { WD_JOIN_ID = 0 };

/* Times are monotonic seconds. */
struct wd_client {
    wd_client_def def; /* its strings lie in `strings` */
    wd_arena strings;
    char *token;
    wd_data *join_args;
    SSL_CTX *tls;

    wd_client_state state;
    wd_error failure; /* what ended the last connection or attempt */
    wd_data *joined;
    bool in_callbacks, close_wanted;

    wd_homes homes;
    wd_address address; /* the home in use, or where that redirected to */
    unsigned redirects;
    double first_redirected; /* or zero */
    wd_link *link;           /* NULL between attempts */
    wd_error farewell;       /* the daemon's `closing` notification, if there was one */
    wd_error breakage;       /* why the link failed; it is dropped once the backlog is handled */
    double ready_since, silent_since, next_attempt;
    double backoff_seconds;

    wd_buffer input;
    bool has_backlog; /* the last poll left messages in `input`, so no more is read yet */
    wd_scanner scanner;
    msgpack_zone zone;

    struct wd_pending *first, *last;
    size_t pending_bytes;
    uint64_t last_id;
    wd_data *refusal;
    char key[33];

    WD_VECTOR(wd_copy *) copies;
    wd_tap tap; /* all zero for none */
};

double wd_client_now(void);
void wd_client_random(void *bytes, size_t size_bytes);

#endif
