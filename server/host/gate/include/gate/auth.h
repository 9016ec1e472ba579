/* Finding who a `join` comes from: the subject of its token, or a new guest. */
#ifndef GATE_AUTH_H
#define GATE_AUTH_H

#include "protocol/limits.h"
#include "token/token.h"

/* Start with all zero, then fill in the first four. It owns the keys; any may be NULL. */
typedef struct wd_auth {
    wd_key *secret, *public_key;
    wd_key *guest_secret; /* signs guests' tokens when there is no `secret`, and nobody else's */
    bool guests;

    double guests_spent, guests_counted_unix_seconds;
} wd_auth;

void wd_auth_free(wd_auth *auth);

/* All zero is nobody. */
typedef struct wd_pass {
    wd_token token;
    wd_buffer claims;  /* as a MessagePack map */
    char *guest_token; /* new or renewed; NULL for anyone else */
    wd_buffer nodes;   /* the host's to fill in: a packed list of a cluster's addresses */
} wd_pass;

/* `token` is NULL if the `join` had none. After a failure there is nothing to free. */
bool wd_auth_admit(wd_auth *auth, const wd_limits *limits, const wd_bytes *token, wd_bytes world,
                   double now_unix_seconds, wd_pass *pass, wd_error *error);
void wd_pass_free(wd_pass *pass);

/* Fills `text` with random hexadecimal digits and a final zero. */
void wd_random_hex(char *text, size_t size_bytes);

#endif
