#include "token/key.h"

#include <ctype.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include "text_file/text_file.h"

enum { FEWEST_RSA_BITS = 2048, P256_NUMBER_BYTES = 32 };

struct wd_key {
    const char *algorithm;
    wd_buffer secret;
    EVP_PKEY *public_key; /* NULL for a secret */
};

static void wipe(wd_buffer *buffer) {
    if (buffer->data) {
        OPENSSL_cleanse(buffer->data, buffer->size);
    }
    wd_buffer_free(buffer);
}

static bool read_text(const char *path, wd_buffer *text, wd_error *error) {
    if (!wd_text_file_read(path, text, error)) {
        return false;
    }
    while (text->size && isspace(text->data[text->size - 1])) {
        text->size--;
    }
    return text->size || wd_fail(error, WD_BAD_VALUE, "%s is empty", path);
}

wd_key *wd_key_of_secret(wd_bytes secret) {
    wd_key *key = WD_NEW(wd_key);
    key->algorithm = "HS256";
    wd_buffer_append(&key->secret, secret.data, secret.size);
    return key;
}

/* Anyone who had the public key could sign with it. */
static bool check_not_public(const char *path, const wd_buffer *text, wd_error *error) {
    static const char mark[] = "PUBLIC KEY-----";
    return !memmem(text->data, text->size, mark, sizeof mark - 1) ||
           wd_fail(error, WD_BAD_VALUE, "%s holds a public key, which is no secret", path);
}

wd_key *wd_key_read_secret(const char *path, wd_error *error) {
    wd_buffer text = {0};
    bool read = read_text(path, &text, error) && check_not_public(path, &text, error);
    wd_key *key = read ? wd_key_of_secret(wd_buffer_bytes(&text)) : NULL;
    wipe(&text);
    return key;
}

static EVP_PKEY *parse_public(const wd_buffer *text) {
    /* An empty password keeps OpenSSL from asking the terminal for one. */
    BIO *pem = BIO_new_mem_buf(text->data, (int)text->size);
    EVP_PKEY *key = PEM_read_bio_PUBKEY(pem, NULL, NULL, "");
    if (!key && BIO_reset(pem) > 0) {
        X509 *certificate = PEM_read_bio_X509(pem, NULL, NULL, "");
        key = certificate ? X509_get_pubkey(certificate) : NULL;
        X509_free(certificate);
    }
    BIO_free(pem);
    ERR_clear_error();
    return key;
}

static const char *algorithm_for(const EVP_PKEY *key) {
    if (EVP_PKEY_is_a(key, "RSA")) {
        return EVP_PKEY_get_bits(key) >= FEWEST_RSA_BITS ? "RS256" : NULL;
    }
    char curve[64];
    bool named =
        EVP_PKEY_is_a(key, "EC") && EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    return named && strcmp(curve, SN_X9_62_prime256v1) == 0 ? "ES256" : NULL;
}

wd_key *wd_key_read_public(const char *path, wd_error *error) {
    wd_buffer text = {0};
    wd_key *key = WD_NEW(wd_key);
    if (read_text(path, &text, error)) {
        key->public_key = parse_public(&text);
        key->algorithm = key->public_key ? algorithm_for(key->public_key) : NULL;
        if (!key->algorithm) {
            wd_fail(error, WD_BAD_VALUE,
                    "%s must hold a PEM public key: RSA of at least %d bits, or EC on P-256", path,
                    FEWEST_RSA_BITS);
        }
    }
    wipe(&text);
    if (!key->algorithm) {
        wd_key_free(key);
        return NULL;
    }
    return key;
}

void wd_key_free(wd_key *key) {
    if (key) {
        EVP_PKEY_free(key->public_key);
        wipe(&key->secret);
        free(key);
    }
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
