/* Where a client starts to look for its world: the addresses that it was given, and then those that
 * its last `join` named. */
#ifndef CLIENT_HOMES_H
#define CLIENT_HOMES_H

#include "address.h"
#include "base/buffer.h"
#include "worldd/client.h"

/* All zero is none. */
typedef struct wd_homes {
    WD_VECTOR(wd_address) all;
    size_t given_count;
    size_t at;          /* the one in use */
    size_t tried_count; /* since the last success or wait */
} wd_homes;

/* From "HOST:PORT,HOST:PORT". Free them after a failure too. */
bool wd_homes_parse(wd_homes *homes, const char *list, wd_error *error);
void wd_homes_free(wd_homes *homes);

/* After a success. `nodes` is a list of addresses, or nil. */
void wd_homes_learn(wd_homes *homes, const wd_data *nodes);

/* Turns to the next, which is not `failed` if there is another. False once each has had its turn.
 */
bool wd_homes_turn(wd_homes *homes, const wd_address *failed);

#endif
