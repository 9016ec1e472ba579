/* Looking a host up without waiting for it. */
#ifndef CLIENT_LOOKUP_H
#define CLIENT_LOOKUP_H

#include <netdb.h>

#include "core/servers.h"

typedef struct wd_lookup wd_lookup;

/* A name is looked up on a thread of its own. */
wd_lookup *wd_lookup_start(const wd_server_address *address, wd_error *error);

/* Becomes readable when a lookup that was not done at once is. */
int wd_lookup_descriptor(const wd_lookup *lookup);
bool wd_lookup_done(const wd_lookup *lookup);

/* Once it is done. The list lasts as long as the lookup. */
const struct addrinfo *wd_lookup_result(const wd_lookup *lookup, wd_error *error);

/* Does not wait for the thread. */
void wd_lookup_release(wd_lookup *lookup);

#endif
