#include "gate/auth.h"

#include <openssl/rand.h>

#include "claims.h"

void wd_auth_free(wd_auth *auth) {
    wd_key_free(auth->secret);
    wd_key_free(auth->public_key);
    wd_key_free(auth->guest_secret);
    *auth = (wd_auth){0};
}

void wd_random_hex(char *text, size_t size_bytes) {
    WD_CHECK(RAND_bytes((uint8_t *)text, (int)size_bytes) == 1);
    for (size_t i = 0; i < size_bytes; i++) {
        text[i] = "0123456789abcdef"[text[i] & 15];
    }
    text[size_bytes - 1] = '\0';
}

static const wd_key *guest_key(const wd_auth *auth) {
    return auth->secret ? auth->secret : auth->guest_secret;
}

/* A bucket that holds one second's worth. */
static bool count_guest(wd_auth *auth, const wd_limits *limits, double now_unix_seconds,
                        wd_error *error) {
    double rate = (double)limits->guests_per_second;
    double elapsed = WD_MAX(now_unix_seconds - auth->guests_counted_unix_seconds, 0);
    auth->guests_spent = WD_MAX(auth->guests_spent - elapsed * rate, 0);
    auth->guests_counted_unix_seconds = now_unix_seconds;
    if (auth->guests_spent + 1 > rate) {
        return wd_fail(error, WD_OVERLOADED,
                       "more than %" PRIu64
                       " new guests came in a second (limit guests_per_second)",
                       limits->guests_per_second);
    }
    auth->guests_spent++;
    return true;
}

static bool make_guest(wd_auth *auth, const wd_limits *limits, double now_unix_seconds,
                       wd_token *token, wd_error *error) {
    if (!auth->guests) {
        return wd_fail(error, WD_UNAUTHENTICATED, "join needs the option token");
    }
    if (!count_guest(auth, limits, now_unix_seconds, error)) {
        return false;
    }
    char identity[sizeof "guest-" + 20] = "guest-";
    wd_random_hex(identity + strlen(identity), sizeof identity - strlen(identity));
    json_t *claims = json_pack("{s:s, s:s, s:b}", "sub", identity, "role", "player", "guest", 1);
    WD_CHECK(claims);
    *token = (wd_token){
        .claims = claims,
        .subject = json_string_value(json_object_get(claims, "sub")),
        .role = WD_PLAYER,
        .key = guest_key(auth),
    };
    return true;
}

static bool is_guest(const wd_auth *auth, const wd_token *token) {
    return token->key == guest_key(auth) && token->role == WD_PLAYER &&
           json_is_true(json_object_get(token->claims, "guest"));
}

static bool check_token(const wd_auth *auth, const wd_limits *limits, wd_bytes text, wd_bytes world,
                        double now_unix_seconds, wd_token *token, wd_error *error) {
    const wd_key *keys[] = {auth->secret, auth->public_key, auth->guest_secret};
    if (!wd_token_verify(text, keys, WD_COUNT(keys), now_unix_seconds, token, error)) {
        return false;
    }
    /* That secret lies in the data folder, and a copy of the data must not make anyone an admin. */
    if (token->key == auth->guest_secret &&
        (!is_guest(auth, token) || strncmp(token->subject, "guest-", strlen("guest-")) != 0)) {
        return wd_fail(error, WD_UNAUTHENTICATED,
                       "the token is signed as a guest's, but is not one");
    }
    if (!wd_token_allows_world(token, world)) {
        return wd_fail(error, WD_FORBIDDEN, "the token is not for the world '%.*s'",
                       WD_SHOW(world));
    }
    return WD_WITHIN(limits, name_bytes, strlen(token->subject), WD_TOO_LARGE,
                     "the length of the token's sub", error);
}

static void renew(const wd_limits *limits, double now_unix_seconds, wd_pass *pass) {
    json_int_t expires = (json_int_t)now_unix_seconds + (json_int_t)limits->guest_token_seconds;
    WD_CHECK(json_object_set_new(pass->token.claims, "exp", json_integer(expires)) == 0);
    pass->token.expires_unix_seconds = (double)expires;
    pass->guest_token = wd_token_sign(pass->token.claims, pass->token.key);
}

bool wd_auth_admit(wd_auth *auth, const wd_limits *limits, const wd_bytes *token, wd_bytes world,
                   double now_unix_seconds, wd_pass *pass, wd_error *error) {
    *pass = (wd_pass){0};
    bool admitted =
        token ? check_token(auth, limits, *token, world, now_unix_seconds, &pass->token, error)
              : make_guest(auth, limits, now_unix_seconds, &pass->token, error);
    if (admitted && auth->guests && is_guest(auth, &pass->token)) {
        renew(limits, now_unix_seconds, pass);
    }
    if (admitted && !wd_claims_pack(pass->token.claims, limits->value_depth, &pass->claims)) {
        admitted = wd_fail(error, WD_TOO_LARGE,
                           "the token's claims are nested too deeply (limit value_depth)");
    }
    if (!admitted) {
        wd_pass_free(pass);
    }
    return admitted;
}

void wd_pass_free(wd_pass *pass) {
    wd_buffer_free(&pass->nodes);
    wd_token_free(&pass->token);
    wd_buffer_free(&pass->claims);
    free(pass->guest_token);
    *pass = (wd_pass){0};
}
