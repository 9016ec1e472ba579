/* What a load generator needs to hold thousands of clients on one thread. It is not installed. */
#ifndef CLIENT_LOAD_H
#define CLIENT_LOAD_H

#include <poll.h>

#include "client/tap.h"
#include "worldd/client.h"

/* As wd_client_open, but with the server and the TLS authorities that `first` has read. */
wd_client *wd_client_open_beside(const wd_client *first, wd_client_def def, const wd_tap *tap);

/* What to wait for before polling it, and for how long at most. The descriptor is negative if there
 * is none, and any poll may close it until the client is ready. */
struct pollfd wd_client_interest(const wd_client *client, double *wait_seconds);

#endif
