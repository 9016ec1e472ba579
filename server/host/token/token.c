#include "token/token.h"

#include "base64url.h"

/* An issuer whose clock is a little ahead must not make tokens that cannot be used at once. */
static const double NOT_BEFORE_LEEWAY_SECONDS = 5;

typedef struct segments {
    wd_bytes header, claims, signature;
    wd_bytes signed_text;
} segments;

static bool refuse(wd_error *error, const char *why) {
    return wd_fail(error, WD_UNAUTHENTICATED, "the token %s", why);
}

static bool split(wd_bytes text, segments *parts) {
    const char *start = text.data;
    const char *first = text.size ? memchr(start, '.', text.size) : NULL;
    const char *last = text.size ? memrchr(start, '.', text.size) : NULL;
    if (first == last) {
        return false;
    }
    *parts = (segments){
        .header = {start, (size_t)(first - start)},
        .claims = {first + 1, (size_t)(last - first - 1)},
        .signature = {last + 1, (size_t)(start + text.size - last - 1)},
        .signed_text = {start, (size_t)(last - start)},
    };
    return true;
}

static json_t *decode_object(wd_bytes segment) {
    wd_buffer text = {0};
    json_t *value = NULL;
    if (wd_base64url_decode(segment, &text) && text.size) {
        value = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    }
    wd_buffer_free(&text);
    if (!json_is_object(value)) {
        json_decref(value);
        return NULL;
    }
    return value;
}

static const wd_key *find_signer(const segments *parts, const char *algorithm,
                                 const wd_key_list *keys, wd_error *error) {
    wd_buffer signature = {0};
    bool decoded = wd_base64url_decode(parts->signature, &signature), tried = false;
    const wd_key *signer = NULL;
    for (size_t i = 0; i < keys->count && !signer; i++) {
        if (strcmp(algorithm, wd_key_algorithm(keys->items[i])) == 0) {
            tried = true;
            if (decoded &&
                wd_key_verify(keys->items[i], parts->signed_text, wd_buffer_bytes(&signature))) {
                signer = keys->items[i];
            }
        }
    }
    wd_buffer_free(&signature);
    if (!signer) {
        refuse(error,
               tried ? "has a wrong signature" : "is not signed with this daemon's algorithm");
    }
    return signer;
}

static bool check_signature(const segments *parts, const wd_key_list *keys, wd_token *token,
                            wd_error *error) {
    json_t *header = decode_object(parts->header);
    const char *algorithm = json_string_value(json_object_get(header, "alg"));
    if (!algorithm) {
        refuse(error, "is not a JWT: its header names no algorithm");
    } else if (json_object_get(header, "crit")) {
        refuse(error, "needs an extension (crit) that is not supported");
    } else {
        token->key = find_signer(parts, algorithm, keys, error);
    }
    json_decref(header);
    return token->key != NULL;
}

static bool read_times(wd_token *token, double now_unix_seconds, wd_error *error) {
    const json_t *expires = json_object_get(token->claims, "exp");
    const json_t *begins = json_object_get(token->claims, "nbf");
    if (!json_is_number(expires)) {
        return refuse(error, "needs exp, in Unix seconds");
    }
    token->expires_unix_seconds = json_number_value(expires);
    if (now_unix_seconds >= token->expires_unix_seconds) {
        return refuse(error, "has expired");
    }
    if (begins && (!json_is_number(begins) ||
                   json_number_value(begins) > now_unix_seconds + NOT_BEFORE_LEEWAY_SECONDS)) {
        return refuse(error, "is not valid yet (nbf)");
    }
    return true;
}

static bool is_list_of_strings(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i))) {
            return false;
        }
    }
    return json_is_array(list);
}

static bool read_claims(wd_token *token, double now_unix_seconds, wd_error *error) {
    const json_t *role = json_object_get(token->claims, "role");
    const json_t *worlds = json_object_get(token->claims, "worlds");
    token->subject = json_string_value(json_object_get(token->claims, "sub"));
    token->role = WD_PLAYER;
    if (!token->subject || !token->subject[0] || token->subject[0] == '@') {
        return refuse(error, "needs sub, a string that does not begin with @");
    }
    if (role && !(json_is_string(role) &&
                  wd_role_find(wd_bytes_of(json_string_value(role)), &token->role))) {
        return refuse(error, "has a role other than admin, viewer, service or player");
    }
    if (worlds && !is_list_of_strings(worlds)) {
        return refuse(error, "has worlds that are not a list of names");
    }
    return read_times(token, now_unix_seconds, error);
}

bool wd_token_verify(wd_bytes text, const wd_key_list *keys, double now_unix_seconds,
                     wd_token *token, wd_error *error) {
    segments parts;
    *token = (wd_token){0};
    if (!split(text, &parts)) {
        return refuse(error, "is not a JWT: it must have three parts");
    }
    if (!check_signature(&parts, keys, token, error)) {
        return false;
    }
    token->claims = decode_object(parts.claims);
    bool valid = token->claims ? read_claims(token, now_unix_seconds, error)
                               : refuse(error, "is not a JWT: its claims are no JSON object");
    if (!valid) {
        wd_token_free(token);
    }
    return valid;
}

void wd_token_free(wd_token *token) {
    json_decref(token->claims);
    *token = (wd_token){0};
}

static bool names_audience(const json_t *claim, const char *audience) {
    for (size_t i = 0; i < json_array_size(claim); i++) {
        if (strcmp(json_string_value(json_array_get(claim, i)), audience) == 0) {
            return true;
        }
    }
    return json_is_string(claim) && strcmp(json_string_value(claim), audience) == 0;
}

bool wd_token_check_audience(const wd_token *token, char *const *audiences, size_t audience_count,
                             wd_error *error) {
    const json_t *claim = json_object_get(token->claims, "aud");
    if (!claim) {
        return audience_count == 0 ||
               refuse(error, "needs aud, naming this daemon's audience (--auth-audience)");
    }
    if (!json_is_string(claim) && !is_list_of_strings(claim)) {
        return refuse(error, "has an aud that is neither a string nor a list of them");
    }
    for (size_t i = 0; i < audience_count; i++) {
        if (names_audience(claim, audiences[i])) {
            return true;
        }
    }
    return refuse(error,
                  audience_count
                      ? "is for another audience: its aud is not this daemon's --auth-audience"
                      : "is for an audience (aud), and this daemon has no --auth-audience");
}

bool wd_token_allows_world(const wd_token *token, wd_bytes world) {
    const json_t *worlds = json_object_get(token->claims, "worlds");
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        if (wd_bytes_equal(world, wd_bytes_of(json_string_value(json_array_get(worlds, i))))) {
            return true;
        }
    }
    return !worlds;
}

bool wd_token_check_claims(json_t *claims, double now_unix_seconds, wd_error *error) {
    return read_claims(&(wd_token){.claims = claims}, now_unix_seconds, error);
}

bool wd_token_set_audience(json_t *claims, const char *audience, wd_error *error) {
    return !audience ||
           (*audience && json_object_set_new(claims, "aud", json_string(audience)) == 0) ||
           wd_fail(error, WD_BAD_REQUEST, "the audience must be a name, in UTF-8");
}

char *wd_token_sign(const json_t *claims, const wd_key *secret) {
    char *claims_text = json_dumps(claims, JSON_COMPACT);
    WD_CHECK(claims_text);
    wd_buffer text = {0};
    wd_base64url_encode(wd_bytes_of("{\"alg\":\"HS256\",\"typ\":\"JWT\"}"), &text);
    wd_buffer_append(&text, ".", 1);
    wd_base64url_encode(wd_bytes_of(claims_text), &text);
    free(claims_text);

    uint8_t signature[WD_HS256_BYTES];
    wd_key_sign(secret, wd_buffer_bytes(&text), signature);
    wd_buffer_append(&text, ".", 1);
    wd_base64url_encode((wd_bytes){signature, sizeof signature}, &text);
    wd_buffer_append(&text, "", 1);
    return (char *)text.data;
}
