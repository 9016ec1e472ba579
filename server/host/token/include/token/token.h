/* JSON Web Tokens with worldd's claims: `sub`, `exp`, and optionally `nbf`, `role` and `worlds`. */
#ifndef TOKEN_TOKEN_H
#define TOKEN_TOKEN_H

#include <jansson.h>

#include "protocol/methods.h"
#include "token/key.h"

typedef struct wd_token {
    json_t *claims;
    const char *subject; /* lies in `claims` */
    wd_role role;
    double expires_unix_seconds;
    const wd_key *key; /* the one that vouched for it */
} wd_token;

/* Any of `keys` may be NULL. A key is tried only if the token names that key's own algorithm. Fails
 * with WD_UNAUTHENTICATED, and then there is nothing to free. */
bool wd_token_verify(wd_bytes text, const wd_key *const *keys, size_t key_count,
                     double now_unix_seconds, wd_token *token, wd_error *error);
void wd_token_free(wd_token *token);

bool wd_token_allows_world(const wd_token *token, wd_bytes world);

/* Whether a token with these claims would be accepted now. */
bool wd_token_check_claims(json_t *claims, double now_unix_seconds, wd_error *error);

/* An HS256 token, to be released with free(). */
char *wd_token_sign(const json_t *claims, const wd_key *secret);

#endif
