/* The transport over POSIX sockets: look-up, TCP and TLS. */
#ifndef CLIENT_TCP_H
#define CLIENT_TCP_H

#include <poll.h>

#include "core/transport.h"

typedef struct wd_tcp wd_tcp;

/* With `tls` it trusts the PEM file `ca_file` or, if that is NULL, the system's authorities. */
wd_tcp *wd_tcp_create(bool tls, const char *ca_file, wd_error *error);

/* One that shares the authorities that `first` has read. */
wd_tcp *wd_tcp_create_like(const wd_tcp *first);
void wd_tcp_destroy(wd_tcp *tcp);

wd_transport *wd_tcp_transport(wd_tcp *tcp);

/* What to wait for before advancing it. It may bring `until_seconds` forward. */
struct pollfd wd_tcp_interest(const wd_tcp *tcp, double *until_seconds);

#endif
