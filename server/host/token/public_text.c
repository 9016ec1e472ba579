#include "public_text.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include "base64url.h"

static bool has(wd_bytes text, const char *mark) {
    return memmem(text.data, text.size, mark, strlen(mark)) != NULL;
}

static bool has_public_mark(wd_bytes text) {
    static const char *const marks[] = {
        "PUBLIC KEY-----",  "PUBLIC KEY ----", "PUBLIC KEY BLOCK-----",
        "CERTIFICATE-----", "REQUEST-----",    "PKCS7-----",
        "CMS-----",         "ssh-rsa",         "ssh-dss",
        "ssh-ed25519",      "ecdsa-sha2-",     "<RSAKeyValue",
    };
    for (size_t i = 0; i < WD_COUNT(marks); i++) {
        if (has(text, marks[i])) {
            return true;
        }
    }
    return has(text, "\"kty\"") && !has(text, "\"oct\""); /* a JWK, other than a shared secret */
}

static bool is_der_of(const ASN1_ITEM *type, wd_bytes bytes) {
    const uint8_t *at = bytes.data;
    ASN1_VALUE *value = ASN1_item_d2i(NULL, &at, (long)bytes.size, type);
    ASN1_item_free(value, type);
    return value != NULL;
}

static bool is_der_of_rsa_key(wd_bytes bytes) {
    const uint8_t *at = bytes.data;
    EVP_PKEY *key = d2i_PublicKey(EVP_PKEY_RSA, NULL, &at, (long)bytes.size);
    EVP_PKEY_free(key);
    return key != NULL;
}

static bool is_public(wd_bytes bytes) {
    return bytes.size &&
           (has_public_mark(bytes) || is_der_of(ASN1_ITEM_rptr(X509_PUBKEY), bytes) ||
            is_der_of(ASN1_ITEM_rptr(X509), bytes) || is_der_of(ASN1_ITEM_rptr(X509_REQ), bytes) ||
            is_der_of(ASN1_ITEM_rptr(PKCS7), bytes) || is_der_of_rsa_key(bytes));
}

/* Drops line ends, quotes and padding, and turns base64 into base64url. */
static void copy_digits(wd_bytes text, wd_buffer *digits) {
    for (const uint8_t *at = text.data, *end = at + text.size; at < end; at++) {
        if (!isspace(*at) && !strchr("=\"'", *at)) {
            *wd_buffer_extend(digits, 1) = *at == '+' ? '-' : *at == '/' ? '_' : *at;
        }
    }
    *wd_buffer_reserve(digits, 1) = '\0';
}

bool wd_is_public_key_material(wd_bytes text) {
    wd_buffer digits = {0}, of_base64 = {0};
    copy_digits(text, &digits);
    long hex_bytes = 0;
    uint8_t *of_hex = OPENSSL_hexstr2buf((char *)digits.data, &hex_bytes);
    bool found = is_public(text) || (of_hex && is_public((wd_bytes){of_hex, (size_t)hex_bytes})) ||
                 (wd_base64url_decode(wd_buffer_bytes(&digits), &of_base64) &&
                  is_public(wd_buffer_bytes(&of_base64)));
    ERR_clear_error();
    OPENSSL_free(of_hex);
    wd_buffer_free(&of_base64);
    wd_buffer_free(&digits);
    return found;
}
