/* Finding who a `join` comes from: the subject of its token, or a new guest. */
#ifndef GATE_AUTH_H
#define GATE_AUTH_H

#include "protocol/limits.h"
#include "token/token.h"

/* Start with all zero, then fill in the first group and give it keys. */
typedef struct wd_auth {
    char *const *audiences; /* not copied; the first goes into guests' tokens */
    size_t audience_count;
    bool guests;

    wd_key_list keys;      /* the first secret among them signs guests' tokens */
    wd_key_list withdrawn; /* sessions may still point at these */
    wd_key *guest_secret;  /* the last of `keys`, if it has been added */
    double guests_spent, guests_counted_unix_seconds;
} wd_auth;

void wd_auth_free(wd_auth *auth);

/* Takes the keys over, in place of those that it had. Any that is no longer among them is
 * withdrawn.
 */
void wd_auth_set_keys(wd_auth *auth, wd_key_list keys);

/* Takes over a key that signs guests' tokens where no secret was given, and nobody else's. */
void wd_auth_add_guest_secret(wd_auth *auth, wd_key *secret);

/* The one check of a token, wherever it is shown. After a failure there is nothing to free. */
bool wd_auth_verify(const wd_auth *auth, wd_bytes text, double now_unix_seconds, wd_token *token,
                    wd_error *error);

/* All zero is nobody. */
typedef struct wd_admission {
    wd_token token;
    wd_buffer claims;  /* as a MessagePack map */
    char *guest_token; /* new or renewed; NULL for anyone else */
    wd_buffer nodes;   /* the host's to fill in: a packed list of a cluster's addresses */
} wd_admission;

/* `token` is NULL if the `join` had none. After a failure there is nothing to free. */
bool wd_auth_admit(wd_auth *auth, const wd_limits *limits, const wd_bytes *token, wd_bytes world,
                   double now_unix_seconds, wd_admission *admission, wd_error *error);
void wd_admission_free(wd_admission *admission);

/* Fills `text` with random hexadecimal digits and a final zero. */
void wd_random_hex(char *text, size_t size_bytes);

#endif
