#include "wire/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

/* A memory BIO never shrinks, so data passes through it a record at a time. */
enum { RECORD_BYTES = 16384 };

struct wd_tls_identity {
    SSL_CTX *context;
};

static bool unusable(const char *what, const char *path, wd_error *error) {
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return wd_fail(error, WD_BAD_VALUE, "cannot use %s as %s: %s", path, what,
                   reason ? reason : "it is not PEM");
}

static bool load_files(SSL_CTX *context, const char *chain_path, const char *key_path,
                       wd_error *error) {
    /* An empty password keeps OpenSSL from asking the terminal for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (SSL_CTX_use_certificate_chain_file(context, chain_path) != 1) {
        return unusable("a TLS certificate", chain_path, error);
    }
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1) {
        return unusable("the TLS certificate's key", key_path, error);
    }
    return true;
}

wd_tls_identity *wd_tls_identity_create(void) {
    return WD_NEW(wd_tls_identity);
}

void wd_tls_identity_free(wd_tls_identity *identity) {
    if (identity) {
        SSL_CTX_free(identity->context);
        free(identity);
    }
}

bool wd_tls_identity_load(wd_tls_identity *identity, const char *chain_path, const char *key_path,
                          wd_error *error) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    WD_CHECK(context);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF); /* tickets need no memory here */
    if (!load_files(context, chain_path, key_path, error)) {
        SSL_CTX_free(context);
        return false;
    }
    SSL_CTX_free(identity->context); /* each of its connections has a reference */
    identity->context = context;
    return true;
}

static bool check_dates(const X509 *certificate, wd_error *error) {
    const ASN1_TIME *begins = X509_get0_notBefore(certificate);
    const ASN1_TIME *ends = X509_get0_notAfter(certificate);
    bool has_expired = X509_cmp_current_time(ends) < 0;
    if (!has_expired && X509_cmp_current_time(begins) <= 0) {
        return true;
    }
    char name[128] = "", date[32] = "";
    struct tm parts;
    X509_NAME_oneline(X509_get_subject_name(certificate), name, sizeof name);
    if (ASN1_TIME_to_tm(has_expired ? ends : begins, &parts)) {
        (void)strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &parts);
    }
    return wd_fail(error, WD_BAD_VALUE, "the certificate '%s' %s %s", name,
                   has_expired ? "expired on" : "is not valid until", date);
}

bool wd_tls_identity_is_current(const wd_tls_identity *identity, wd_error *error) {
    STACK_OF(X509) *issuers = NULL;
    SSL_CTX_get0_chain_certs(identity->context, &issuers);
    bool current = check_dates(SSL_CTX_get0_certificate(identity->context), error);
    for (int i = 0; current && i < sk_X509_num(issuers); i++) {
        current = check_dates(sk_X509_value(issuers, i), error);
    }
    return current;
}

wd_tls *wd_tls_create(wd_tls_identity *identity) {
    SSL *tls = SSL_new(identity->context);
    BIO *input = BIO_new(BIO_s_mem()), *output = BIO_new(BIO_s_mem());
    WD_CHECK(tls && input && output);
    SSL_set_bio(tls, input, output);
    SSL_set_accept_state(tls);
    return tls;
}

void wd_tls_destroy(wd_tls *tls) {
    SSL_free(tls);
}

static void drain(wd_tls *tls, wd_buffer *wire) {
    BIO *output = SSL_get_wbio(tls);
    size_t size = BIO_ctrl_pending(output), got = 0;
    if (size && BIO_read_ex(output, wd_buffer_reserve(wire, size), size, &got)) {
        wire->size += got;
    }
}

static wd_tls_status read_records(wd_tls *tls, wd_buffer *plain) {
    uint8_t record[RECORD_BYTES];
    size_t got;
    ERR_clear_error();
    while (SSL_read_ex(tls, record, sizeof record, &got)) {
        wd_buffer_append(plain, record, got);
    }
    switch (SSL_get_error(tls, 0)) {
    case SSL_ERROR_WANT_READ: return WD_TLS_OPEN;
    case SSL_ERROR_ZERO_RETURN: return WD_TLS_ENDED;
    default: return WD_TLS_FAILED;
    }
}

wd_tls_status wd_tls_decrypt(wd_tls *tls, wd_bytes input, wd_buffer *plain, wd_buffer *wire) {
    wd_tls_status status = WD_TLS_OPEN;
    for (size_t at = 0; at < input.size && status == WD_TLS_OPEN; at += RECORD_BYTES) {
        int size = (int)WD_MIN(input.size - at, RECORD_BYTES);
        WD_CHECK(BIO_write(SSL_get_rbio(tls), (const uint8_t *)input.data + at, size) == size);
        status = read_records(tls, plain);
    }
    drain(tls, wire);
    return status;
}

bool wd_tls_established(const wd_tls *tls) {
    return SSL_is_init_finished(tls);
}

void wd_tls_encrypt(wd_tls *tls, wd_bytes plain, wd_buffer *wire) {
    ERR_clear_error();
    for (size_t at = 0; at < plain.size && SSL_is_init_finished(tls); at += RECORD_BYTES) {
        int size = (int)WD_MIN(plain.size - at, RECORD_BYTES);
        if (SSL_write(tls, (const uint8_t *)plain.data + at, size) != size) {
            return;
        }
        drain(tls, wire);
    }
}

void wd_tls_finish(wd_tls *tls, wd_buffer *wire) {
    if (SSL_is_init_finished(tls)) {
        (void)SSL_shutdown(tls);
        drain(tls, wire);
    }
}
