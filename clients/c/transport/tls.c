#include "transport/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/error_fields.h"

enum { RECORD_BYTES = 16 * 1024 };

static const char *take_reason(void) {
    unsigned long first = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(first) ? strerror(ERR_GET_REASON(first)) : ERR_reason_error_string(first);
    ERR_clear_error();
    return reason ? reason : "no reason given";
}

SSL_CTX *wd_client_tls_context(const char *ca_file, wd_error *error) {
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !(ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                  : SSL_CTX_set_default_verify_paths(context))) {
        wd_fail(error, WD_BAD_REQUEST, "cannot read PEM certificates from %s: %s",
                ca_file ? ca_file : "the system", take_reason());
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return context;
}

SSL *wd_client_tls_begin(SSL_CTX *context, const wd_server_address *address) {
    SSL *session = SSL_new(context);
    BIO *in = BIO_new(BIO_s_mem()), *out = BIO_new(BIO_s_mem());
    WD_CHECK(session && in && out);
    SSL_set_bio(session, in, out);
    SSL_set_connect_state(session);
    X509_VERIFY_PARAM *expected = SSL_get0_param(session);
    if (!X509_VERIFY_PARAM_set1_ip_asc(expected, address->host)) {
        X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        WD_CHECK(X509_VERIFY_PARAM_set1_host(expected, address->host, 0));
        SSL_set_tlsext_host_name(session, address->host);
    }
    return session;
}

bool wd_client_tls_decrypt(SSL *session, wd_bytes received, wd_buffer *plain, wd_error *error) {
    ERR_clear_error();
    if (received.size) {
        WD_CHECK(BIO_write(SSL_get_rbio(session), received.data, (int)received.size) > 0);
    }
    int size;
    while ((size = SSL_read(session, wd_buffer_reserve(plain, RECORD_BYTES), RECORD_BYTES)) > 0) {
        plain->size += (size_t)size;
    }
    int status = SSL_get_error(session, size);
    if (status == SSL_ERROR_WANT_READ) {
        return true;
    }
    if (status == SSL_ERROR_ZERO_RETURN) {
        return wd_fail(error, WD_CONNECTION_LOST, "the other end closed it");
    }
    const char *reason = take_reason();
    long verdict = SSL_get_verify_result(session);
    if (verdict != X509_V_OK) {
        return wd_fail_named(error, WD_UNAUTHENTICATED, "certificate", (wd_bytes){0},
                             "its certificate is not trusted: %s",
                             X509_verify_cert_error_string(verdict));
    }
    return wd_fail(error, WD_CONNECTION_LOST, "TLS failed: %s", reason);
}

void wd_client_tls_encrypt(SSL *session, wd_bytes plain, wd_buffer *wire) {
    size_t taken;
    /* It fails only on a session that is broken, which the next read reports. */
    if (plain.size && !SSL_write_ex(session, plain.data, plain.size, &taken)) {
        ERR_clear_error();
    }
    BIO *out = SSL_get_wbio(session);
    size_t ready = BIO_ctrl_pending(out);
    if (ready) {
        WD_CHECK(BIO_read_ex(out, wd_buffer_extend(wire, ready), ready, &taken) && taken == ready);
    }
}
