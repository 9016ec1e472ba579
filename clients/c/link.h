/* One attempt at a byte stream to a daemon: look-up, TCP and TLS. Nothing here waits. */
#ifndef CLIENT_LINK_H
#define CLIENT_LINK_H

#include <poll.h>

#include "tls.h"

typedef struct wd_link wd_link;

/* `tls` may be NULL. */
wd_link *wd_link_open(const wd_address *address, SSL_CTX *tls, wd_error *error);
void wd_link_close(wd_link *link);

/* What to wait for before advancing it, and at most until when. */
struct pollfd wd_link_interest(const wd_link *link, double *until_seconds);

/* Connects, writes and reads a bounded amount, and appends what it read to `input`, even when it
 * fails. With no `input` it reads nothing. After a failure it can only be closed. */
bool wd_link_advance(wd_link *link, double now_seconds, wd_buffer *input, wd_error *error);

/* Writes now what it can, and keeps the rest. A failure shows when it is next advanced. */
void wd_link_write(wd_link *link, wd_bytes bytes);
size_t wd_link_unsent_bytes(const wd_link *link);

#endif
