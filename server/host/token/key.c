#include "token/key.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <stdatomic.h>

enum { P256_NUMBER_BYTES = 32 };

struct wd_key {
    const char *algorithm;
    wd_buffer secret;
    EVP_PKEY *public_key; /* NULL for a secret */
    atomic_bool withdrawn;
};

wd_key *wd_key_of_secret(wd_bytes secret) {
    wd_key *key = WD_NEW(wd_key);
    key->algorithm = "HS256";
    wd_buffer_append(&key->secret, secret.data, secret.size);
    return key;
}

static const char *algorithm_for(const EVP_PKEY *key) {
    if (EVP_PKEY_is_a(key, "RSA")) {
        return EVP_PKEY_get_bits(key) >= WD_FEWEST_RSA_BITS ? "RS256" : NULL;
    }
    char curve[64];
    bool named =
        EVP_PKEY_is_a(key, "EC") && EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    return named && strcmp(curve, SN_X9_62_prime256v1) == 0 ? "ES256" : NULL;
}

wd_key *wd_key_of_public(EVP_PKEY *public_key) {
    if (!algorithm_for(public_key)) {
        return NULL;
    }
    wd_key *key = WD_NEW(wd_key);
    key->algorithm = algorithm_for(public_key);
    key->public_key = public_key;
    WD_CHECK(EVP_PKEY_up_ref(public_key));
    return key;
}

void wd_key_free(wd_key *key) {
    if (key) {
        EVP_PKEY_free(key->public_key);
        if (key->secret.data) {
            OPENSSL_cleanse(key->secret.data, key->secret.size);
        }
        wd_buffer_free(&key->secret);
        free(key);
    }
}

void wd_key_list_free(wd_key_list *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        wd_key_free(keys->items[i]);
    }
    wd_vector_free(keys);
}

bool wd_key_equal(const wd_key *a, const wd_key *b) {
    return a->public_key && b->public_key
               ? EVP_PKEY_eq(a->public_key, b->public_key) == 1
               : wd_bytes_equal(wd_buffer_bytes(&a->secret), wd_buffer_bytes(&b->secret));
}

void wd_key_withdraw(wd_key *key) {
    key->withdrawn = true;
}

bool wd_key_is_withdrawn(const wd_key *key) {
    return key->withdrawn;
}

bool wd_key_is_secret(const wd_key *key) {
    return !key->public_key;
}

const char *wd_key_algorithm(const wd_key *key) {
    return key->algorithm;
}

bool wd_key_is_weak(const wd_key *key) {
    return !key->public_key && key->secret.size < WD_HS256_BYTES;
}

void wd_key_sign(const wd_key *key, wd_bytes message, uint8_t signature[WD_HS256_BYTES]) {
    WD_CHECK(!key->public_key);
    WD_CHECK(HMAC(EVP_sha256(), key->secret.data, (int)key->secret.size, message.data, message.size,
                  signature, NULL));
}

static bool verify_digest(EVP_PKEY *key, wd_bytes message, wd_bytes signature) {
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool valid =
        context && EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestVerify(context, signature.data, signature.size, message.data, message.size) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return valid;
}

/* A token holds the two numbers side by side, where OpenSSL wants them in DER. */
static bool verify_p256(EVP_PKEY *key, wd_bytes message, wd_bytes signature) {
    if (signature.size != (size_t)2 * P256_NUMBER_BYTES) {
        return false;
    }
    const uint8_t *numbers = signature.data;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    WD_CHECK(pair &&
             ECDSA_SIG_set0(pair, BN_bin2bn(numbers, P256_NUMBER_BYTES, NULL),
                            BN_bin2bn(numbers + P256_NUMBER_BYTES, P256_NUMBER_BYTES, NULL)));
    uint8_t *der = NULL;
    int der_bytes = i2d_ECDSA_SIG(pair, &der);
    bool valid = der_bytes > 0 && verify_digest(key, message, (wd_bytes){der, (size_t)der_bytes});
    OPENSSL_free(der);
    ECDSA_SIG_free(pair);
    return valid;
}

bool wd_key_verify(const wd_key *key, wd_bytes message, wd_bytes signature) {
    if (key->public_key) {
        return EVP_PKEY_is_a(key->public_key, "EC")
                   ? verify_p256(key->public_key, message, signature)
                   : verify_digest(key->public_key, message, signature);
    }
    uint8_t right[WD_HS256_BYTES];
    wd_key_sign(key, message, right);
    return signature.size == sizeof right &&
           CRYPTO_memcmp(signature.data, right, sizeof right) == 0;
}
