/* Tokens, and what a stranger sends before joining. Nobody is let in but by a token that the secret
 * signed, that has not expired and that names a subject, whose claims then pack whole. */
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "fuzz.h"
#include "gate/lobby.h"
#include "packed.h"

#define SECRET "a secret of thirty-two bytes or more"

enum { TO_SIGN = 's', AS_IT_IS = 't', LOBBY = 'l' };

static const double NOW_UNIX_SECONDS = 1700000000;

static void append_base64url(wd_buffer *out, wd_bytes bytes) {
    uint8_t *text = wd_buffer_reserve(out, bytes.size * 2 + 8);
    int size = EVP_EncodeBlock(text, bytes.data, (int)bytes.size);
    for (int i = 0; i < size && text[i] != '='; i++, out->size++) {
        text[i] = text[i] == '+' ? '-' : text[i] == '/' ? '_' : text[i];
    }
}

static void append_signature(wd_buffer *token) {
    uint8_t signature[WD_HS256_BYTES];
    HMAC(EVP_sha256(), SECRET, sizeof SECRET - 1, token->data, token->size, signature, NULL);
    wd_buffer_append(token, ".", 1);
    append_base64url(token, (wd_bytes){signature, sizeof signature});
}

/* `text` is the header on one line, and then the claims. */
static void sign(wd_buffer *token, wd_bytes text) {
    const char *start = text.data, *end = memchr(start, '\n', text.size);
    size_t header_bytes = end ? (size_t)(end - start) : text.size;
    append_base64url(token, (wd_bytes){start, header_bytes});
    wd_buffer_append(token, ".", 1);
    append_base64url(token, (wd_bytes){start + header_bytes, text.size - header_bytes});
    append_signature(token);
}

static void check_signed(wd_bytes token) {
    const char *dot = memrchr(token.data, '.', token.size);
    WD_CHECK(dot);
    wd_buffer right = {0};
    wd_buffer_append(&right, token.data, (size_t)(dot - (const char *)token.data));
    append_signature(&right);
    WD_CHECK(wd_bytes_equal(token, wd_buffer_bytes(&right)));
    wd_buffer_free(&right);
}

static void check_admission(const wd_admission *admission) {
    const wd_token *token = &admission->token;
    WD_CHECK(token->subject && *token->subject && *token->subject != '@');
    WD_CHECK(!json_object_get(token->claims, "aud"));
    WD_CHECK(token->expires_unix_seconds > NOW_UNIX_SECONDS);
    WD_CHECK(token->role == WD_PLAYER || json_object_get(token->claims, "role"));
    wd_bytes rest = wd_buffer_bytes(&admission->claims), claims;
    WD_CHECK(packed_take(&rest, &claims) && !rest.size);
}

static bool admit(wd_auth *auth, const wd_limits *limits, wd_bytes token) {
    wd_admission admission = {0};
    wd_error error = {0};
    if (!wd_auth_admit(auth, limits, &token, wd_bytes_of("main"), NOW_UNIX_SECONDS, &admission,
                       &error)) {
        WD_CHECK(error.code && *error.message);
        return false;
    }
    check_signed(token);
    check_admission(&admission);
    wd_admission_free(&admission);
    return true;
}

static void *find_world(void *context, wd_bytes name, wd_error *error) {
    return wd_bytes_equal(name, wd_bytes_of("main")) ||
                   wd_fail(error, WD_NOT_FOUND, "no such world")
               ? context
               : NULL;
}

static void wait_in_lobby(wd_auth *auth, const wd_limits *limits, wd_bytes input) {
    wd_lobby_rules rules = {
        .limits = limits, .auth = auth, .find_world = find_world, .context = auth};
    wd_lobby lobby = {0};
    wd_buffer unread = {0}, replies = {0};
    uint64_t cuts = input.size;
    for (wd_lobby_step step = WD_LOBBY_MORE; step == WD_LOBBY_MORE && input.size;) {
        wd_bytes piece = fuzz_take_piece(&input, &cuts);
        wd_buffer_append(&unread, piece.data, piece.size);
        wd_lobby_outcome outcome = {0};
        step = wd_lobby_read(&lobby, &rules, &unread, NOW_UNIX_SECONDS, &replies, &outcome);
        if (step == WD_LOBBY_ENTER || step == WD_LOBBY_ASK) {
            check_admission(&outcome.admission);
        }
        wd_admission_free(&outcome.admission);
        wd_buffer_free(&outcome.args);
    }
    for (wd_bytes rest = wd_buffer_bytes(&replies), reply; rest.size;) {
        WD_CHECK(packed_take(&rest, &reply));
    }
    wd_buffer_free(&unread);
    wd_buffer_free(&replies);
}

static bool present(wd_bytes input) {
    uint8_t mode = fuzz_take_mode(&input);
    wd_auth auth = {.guests = input.size % 2};
    wd_vector_push(&auth.keys, wd_key_of_secret(wd_bytes_of(SECRET)));
    wd_limits limits = wd_limits_default();
    limits.refusals_before_join = 4;
    wd_buffer token = {0};
    bool admitted = false;
    if (mode == LOBBY) {
        wait_in_lobby(&auth, &limits, input);
    } else if (mode == TO_SIGN) {
        sign(&token, input);
        admitted = admit(&auth, &limits, wd_buffer_bytes(&token));
    } else {
        admitted = admit(&auth, &limits, input);
    }
    wd_buffer_free(&token);
    wd_auth_free(&auth);
    return admitted;
}

static void run(wd_bytes input) {
    present(input);
}

/* Each header and claims also goes in signed, alone and in a `join`. */
static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_text_seeds(seeds, "tokens");
    WD_CHECK(present(wd_buffer_bytes(&seeds->items[0])));
    for (size_t i = 0, count = seeds->count; i < count; i++) {
        wd_buffer token = {0}, alone = {0}, join = {0};
        sign(&token, (wd_bytes){seeds->items[i].data + 1, seeds->items[i].size - 1});
        wd_buffer_printf(&alone, "%c%.*s", AS_IT_IS, (int)token.size, (const char *)token.data);
        wd_buffer_printf(&join, "%c", LOBBY);
        packed_from_json(&join, i % 2 ? "[0, 1, 'worlds', []]" : "[2, 'set', [1, {}]]");
        wd_pack_request_head(&join, 2, "join");
        wd_pack_array(&join, 2);
        wd_pack_text(&join, "main");
        wd_pack_map(&join, 1);
        wd_pack_text(&join, "token");
        wd_pack_str(&join, wd_buffer_bytes(&token));
        packed_from_json(&join, "[0, 3, 'join', ['main', {args: [1], ack: 'applied'}]]");
        wd_vector_push(seeds, alone);
        wd_vector_push(seeds, join);
        wd_buffer_free(&token);
    }
}

const fuzz_target fuzz_tokens = {"tokens", run, make_seeds, 20000};
