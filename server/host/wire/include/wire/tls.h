/* The server's side of TLS, between buffers. Every call appends to the buffers that it is given. */
#ifndef WIRE_TLS_H
#define WIRE_TLS_H

#include "base/buffer.h"
#include "worldd/error.h"

/* A certificate and its key, for the one thread that begins handshakes. */
typedef struct wd_tls_identity wd_tls_identity;
typedef struct ssl_st wd_tls;

/* Load it before its first use. */
wd_tls_identity *wd_tls_identity_create(void);
void wd_tls_identity_free(wd_tls_identity *identity);

/* Handshakes that have begun keep what they had, as does the identity after a failure. */
bool wd_tls_identity_load(wd_tls_identity *identity, const char *chain_path, const char *key_path,
                          wd_error *error);

/* Fails, with the name and the date, if a certificate of the chain is not valid today. */
bool wd_tls_identity_is_current(const wd_tls_identity *identity, wd_error *error);

wd_tls *wd_tls_create(wd_tls_identity *identity);
void wd_tls_destroy(wd_tls *tls);

typedef enum wd_tls_status { WD_TLS_OPEN, WD_TLS_ENDED, WD_TLS_FAILED } wd_tls_status;

/* `wire` gets the handshake's replies, and the alert after a failure. */
wd_tls_status wd_tls_decrypt(wd_tls *tls, wd_bytes input, wd_buffer *plain, wd_buffer *wire);

bool wd_tls_established(const wd_tls *tls);

/* These two do nothing before the handshake has finished, or after a failure. */
void wd_tls_encrypt(wd_tls *tls, wd_bytes plain, wd_buffer *wire);
void wd_tls_finish(wd_tls *tls, wd_buffer *wire);

#endif
