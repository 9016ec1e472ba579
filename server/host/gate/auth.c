#include "gate/auth.h"

#include <openssl/rand.h>

#include "claims.h"

#define GUEST_PREFIX "guest-"

void wd_auth_free(wd_auth *auth) {
    wd_key_list_free(&auth->keys);
    wd_key_list_free(&auth->withdrawn);
    *auth = (wd_auth){0};
}

/* Its place in the list, or NULL. */
static wd_key **find_equal(const wd_key_list *keys, const wd_key *key) {
    for (size_t i = 0; i < keys->count; i++) {
        if (wd_key_equal(key, keys->items[i])) {
            return &keys->items[i];
        }
    }
    return NULL;
}

void wd_auth_set_keys(wd_auth *auth, wd_key_list keys) {
    wd_key_list olds = auth->keys;
    auth->keys = (wd_key_list){0};
    for (size_t i = 0; i < keys.count; i++) {
        wd_key *key = keys.items[i];
        if (find_equal(&auth->keys, key)) {
            wd_key_free(key);
        } else {
            wd_vector_push(&auth->keys, key);
        }
    }
    for (size_t i = 0; i < olds.count; i++) {
        wd_key *old = olds.items[i], **same = find_equal(&auth->keys, old);
        if (old == auth->guest_secret) {
            wd_vector_push(&auth->keys, old);
        } else if (same) {
            /* Sessions point at the old key, so that is the copy to keep. */
            wd_key_free(*same);
            *same = old;
        } else {
            wd_key_withdraw(old);
            wd_vector_push(&auth->withdrawn, old);
        }
    }
    wd_vector_free(&olds);
    wd_vector_free(&keys);
}

void wd_auth_add_guest_secret(wd_auth *auth, wd_key *secret) {
    auth->guest_secret = secret;
    wd_vector_push(&auth->keys, secret);
}

void wd_random_hex(char *text, size_t size_bytes) {
    WD_CHECK(RAND_bytes((uint8_t *)text, (int)size_bytes) == 1);
    for (size_t i = 0; i < size_bytes; i++) {
        text[i] = "0123456789abcdef"[text[i] & 15];
    }
    text[size_bytes - 1] = '\0';
}

static const wd_key *guest_key(const wd_auth *auth) {
    for (size_t i = 0; i < auth->keys.count; i++) {
        if (wd_key_is_secret(auth->keys.items[i])) {
            return auth->keys.items[i];
        }
    }
    return NULL;
}

/* A bucket that holds one second's worth. */
static bool count_guest(wd_auth *auth, const wd_limits *limits, double now_unix_seconds,
                        wd_error *error) {
    double rate = (double)limits->guests_per_second;
    double elapsed = WD_MAX(now_unix_seconds - auth->guests_counted_unix_seconds, 0);
    auth->guests_spent = WD_MAX(auth->guests_spent - elapsed * rate, 0);
    auth->guests_counted_unix_seconds = now_unix_seconds;
    if (auth->guests_spent + 1 > rate) {
        return wd_fail_limit(error, WD_OVERLOADED, "guests_per_second",
                             "more than %" PRIu64 " new guests came in a second",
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
    char identity[sizeof GUEST_PREFIX + 20] = GUEST_PREFIX;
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

static bool is_guest(const wd_token *token) {
    return wd_key_is_secret(token->key) && token->role == WD_PLAYER &&
           json_is_true(json_object_get(token->claims, "guest"));
}

static bool check_purpose(const wd_auth *auth, const wd_token *token, wd_error *error) {
    bool is_our_guest =
        is_guest(token) && strncmp(token->subject, GUEST_PREFIX, strlen(GUEST_PREFIX)) == 0;
    /* That secret lies in the data folder, and a copy of the data must not make anyone an admin. */
    if (token->key == auth->guest_secret && !is_our_guest) {
        return wd_fail(error, WD_UNAUTHENTICATED,
                       "the token is signed as a guest's, but is not one");
    }
    /* A guest from before the daemon had an audience has no other way back to their identity. */
    if (auth->guests && is_our_guest && !json_object_get(token->claims, "aud")) {
        return true;
    }
    return wd_token_check_audience(token, auth->audiences, auth->audience_count, error);
}

bool wd_auth_verify(const wd_auth *auth, wd_bytes text, double now_unix_seconds, wd_token *token,
                    wd_error *error) {
    if (!wd_token_verify(text, &auth->keys, now_unix_seconds, token, error)) {
        return false;
    }
    if (!check_purpose(auth, token, error)) {
        wd_token_free(token);
        return false;
    }
    return true;
}

static bool check_token(const wd_auth *auth, const wd_limits *limits, wd_bytes text, wd_bytes world,
                        double now_unix_seconds, wd_token *token, wd_error *error) {
    if (!wd_auth_verify(auth, text, now_unix_seconds, token, error)) {
        return false;
    }
    if (!wd_token_allows_world(token, world)) {
        return wd_fail(error, WD_FORBIDDEN, "the token is not for the world '%.*s'",
                       WD_SHOW(world));
    }
    return WD_WITHIN(limits, name_bytes, strlen(token->subject), WD_TOO_LARGE,
                     "the length of the token's sub", error);
}

/* With the newest secret and audience, so that the older ones can be dropped in time. */
static void renew(const wd_auth *auth, const wd_limits *limits, double now_unix_seconds,
                  wd_admission *admission) {
    json_int_t expires = (json_int_t)now_unix_seconds + (json_int_t)limits->guest_token_seconds;
    WD_CHECK(json_object_set_new(admission->token.claims, "exp", json_integer(expires)) == 0);
    if (auth->audience_count) {
        WD_CHECK(wd_token_set_audience(admission->token.claims, auth->audiences[0], NULL));
    }
    admission->token.expires_unix_seconds = (double)expires;
    admission->guest_token = wd_token_sign(admission->token.claims, guest_key(auth));
}

bool wd_auth_admit(wd_auth *auth, const wd_limits *limits, const wd_bytes *token, wd_bytes world,
                   double now_unix_seconds, wd_admission *admission, wd_error *error) {
    *admission = (wd_admission){0};
    bool admitted =
        token ? check_token(auth, limits, *token, world, now_unix_seconds, &admission->token, error)
              : make_guest(auth, limits, now_unix_seconds, &admission->token, error);
    if (admitted && auth->guests && is_guest(&admission->token)) {
        renew(auth, limits, now_unix_seconds, admission);
    }
    if (admitted &&
        !wd_claims_pack(admission->token.claims, limits->value_depth, &admission->claims)) {
        admitted = wd_fail_limit(error, WD_TOO_LARGE, "value_depth",
                                 "the token's claims are nested too deeply");
    }
    if (!admitted) {
        wd_admission_free(admission);
    }
    return admitted;
}

void wd_admission_free(wd_admission *admission) {
    wd_buffer_free(&admission->nodes);
    wd_token_free(&admission->token);
    wd_buffer_free(&admission->claims);
    free(admission->guest_token);
    *admission = (wd_admission){0};
}
