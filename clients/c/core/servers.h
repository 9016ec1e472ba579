/* Where a client starts to look for its world: the addresses that it was given, and then those that
 * its last `join` named. */
#ifndef CLIENT_SERVERS_H
#define CLIENT_SERVERS_H

#include "base/buffer.h"
#include "worldd/client.h"

typedef struct wd_server_address {
    char host[256];
    char port[6];
    char text[266]; /* both, for messages */
} wd_server_address;

/* The port may be left out. An IPv6 host goes in brackets. */
bool wd_server_address_parse(const char *text, wd_server_address *address, wd_error *error);

/* All zero is none. */
typedef struct wd_servers {
    WD_VECTOR(wd_server_address) all;
    size_t given_count;
    size_t at;          /* the one in use */
    size_t tried_count; /* since the last success or wait */
} wd_servers;

/* From "HOST:PORT,HOST:PORT". Free them after a failure too. */
bool wd_servers_parse(wd_servers *servers, const char *list, wd_error *error);
void wd_servers_free(wd_servers *servers);

/* After a success. `nodes` is a list of addresses, or nil. */
void wd_servers_learn(wd_servers *servers, const wd_data *nodes);

/* Moves on to the next, which is not `failed` if there is another. False once each has had its
 * turn.
 */
bool wd_servers_rotate(wd_servers *servers, const wd_server_address *failed);

#endif
