/* A loop's connections together, and the limits that hold for those of all loops. */
#ifndef HOST_CONNECTION_SET_H
#define HOST_CONNECTION_SET_H

#include "connections/connection.h"

/* Connections past the limit that may be open at once, while they are told so. */
enum { WD_MOST_REFUSED = 32 };

/* Before any of the loops runs. */
void wd_connection_set_open(wd_connection_set *set, wd_connection_totals *totals);

/* Takes the descriptor over. False if it is being turned away. */
bool wd_connection_set_admit(wd_connection_set *set, int descriptor, wd_error *refusal);

/* Lets those that wait for a world ask for it again. */
void wd_connection_set_retry_worlds(wd_connection_set *set);

/* After each turn of the loop: keeps within all_buffers_bytes. */
void wd_connection_set_trim(wd_connection_set *set);

/* Tells every peer that the daemon is stopping, and runs the loop until they have gone. */
void wd_connection_set_shut_down(wd_connection_set *set);

/* Once it is empty. Its memory must last until the loop's next turn. */
void wd_connection_set_close(wd_connection_set *set);

#endif
