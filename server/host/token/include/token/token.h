/* JSON Web Tokens with worldd's claims: `sub`, `exp`, and optionally `aud`, `nbf`, `role` and
 * `worlds`. */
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

/* A key is tried only if the token names that key's own algorithm. The audience is left for the
 * caller to check. Fails with WD_UNAUTHENTICATED, and then there is nothing to free. */
bool wd_token_verify(wd_bytes text, const wd_key_list *keys, double now_unix_seconds,
                     wd_token *token, wd_error *error);
void wd_token_free(wd_token *token);

/* Its `aud` must name one of the audiences, or be absent if there are none (RFC 7519, 4.1.3). */
bool wd_token_check_audience(const wd_token *token, char *const *audiences, size_t audience_count,
                             wd_error *error);

bool wd_token_allows_world(const wd_token *token, wd_bytes world);

/* Whether a token with these claims would be accepted now. */
bool wd_token_check_claims(json_t *claims, double now_unix_seconds, wd_error *error);

/* Sets `aud`, unless `audience` is NULL. */
bool wd_token_set_audience(json_t *claims, const char *audience, wd_error *error);

/* An HS256 token, to be released with free(). */
char *wd_token_sign(const json_t *claims, const wd_key *secret);

#endif
