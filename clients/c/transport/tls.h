/* The client's side of TLS, from buffer to buffer. It does no I/O, and so raises no SIGPIPE. */
#ifndef CLIENT_TLS_H
#define CLIENT_TLS_H

#include <openssl/ssl.h>

#include "core/servers.h"

/* Trusts the PEM file, or with NULL the system's authorities. Release it with SSL_CTX_free. */
SSL_CTX *wd_client_tls_context(const char *ca_file, wd_error *error);

/* A session that accepts only a certificate for that host. Release it with SSL_free. */
SSL *wd_client_tls_begin(SSL_CTX *context, const wd_server_address *address);

/* Takes what came from the socket and appends what it holds to `plain`. It also drives the
 * handshake. A certificate that does not check out is WD_UNAUTHENTICATED. */
bool wd_client_tls_decrypt(SSL *session, wd_bytes received, wd_buffer *plain, wd_error *error);

/* Appends to `wire` all that is ready for the socket. `plain` must be empty during the handshake.
 */
void wd_client_tls_encrypt(SSL *session, wd_bytes plain, wd_buffer *wire);

#endif
