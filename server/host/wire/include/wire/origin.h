/* Keeping other people's web pages away from the daemon.
 *
 * A browser lets any page open a WebSocket to any address, but says in `Origin` which page it is. A
 * page can also point its own name at 127.0.0.1, and then only `Host` gives it away. */
#ifndef WIRE_ORIGIN_H
#define WIRE_ORIGIN_H

#include "base/buffer.h"

typedef struct wd_origins {
    char *const *allowed; /* each passes wd_origin_is_valid, or is "*" */
    size_t count;
} wd_origins;

/* Whether it is scheme://host[:port], with at most a slash after it. */
bool wd_origin_is_valid(const char *origin);

/* True for no origin (a program, not a page), for a page that `host` served, and for those listed.
 */
bool wd_origin_allowed(wd_origins origins, const char *origin, const char *host);

/* Whether that page came from HOST:PORT, for which any two loopback names are the same. */
bool wd_origin_is_at(const char *origin, const char *address);

/* True for this machine's own loopback names and addresses, and the host of a listed origin. */
bool wd_host_allowed(wd_origins origins, const char *host);

#endif
