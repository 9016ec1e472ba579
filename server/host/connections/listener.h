/* The one port. It is claimed first, so that a start that cannot have it touches no data. */
#ifndef HOST_LISTENER_H
#define HOST_LISTENER_H

#include "config/address.h"
#include "connections/connection_set.h"

typedef struct wd_listener wd_listener;

/* Fills in the port of `address`. Peers queue up until it starts. */
wd_listener *wd_listener_open(wd_address *address, wd_error *error);
void wd_listener_start(wd_listener *listener, wd_connection_set *set);

/* Once started, its memory goes with the loop's next turn. */
void wd_listener_close(wd_listener *listener);

/* Raises the limit on descriptors, and gives how many connections that leaves room for. */
uint64_t wd_listener_capacity(uint64_t wanted_connections, uint64_t other_descriptors);

#endif
