/* Joining, following redirects, noticing silence, and coming back with back-off. */
#ifndef CLIENT_CONNECTION_H
#define CLIENT_CONNECTION_H

#include "protocol/message.h"
#include "state.h"

/* Does the I/O and the work that is due, without waiting. */
void wd_connection_advance(wd_client *client);

/* When there is next something to do, even with no I/O. */
double wd_connection_deadline(const wd_client *client);

void wd_connection_on_join(wd_client *client, const wd_message *reply);

/* Ends the connection, and closes the client for good. */
void wd_connection_give_up(wd_client *client, const wd_error *why);

#endif
