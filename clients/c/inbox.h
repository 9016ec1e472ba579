/* Cutting what has arrived into messages, and handing each to its part. */
#ifndef CLIENT_INBOX_H
#define CLIENT_INBOX_H

#include "state.h"

/* Stops early if a message ends the connection, or the poll's budget is spent. */
void wd_inbox_deliver(wd_client *client);
void wd_inbox_clear(wd_client *client);

/* load.c. A delta in either format; false if it is malformed. */
bool wd_tap_delta(const wd_tap *tap, const msgpack_object *delta);

#endif
