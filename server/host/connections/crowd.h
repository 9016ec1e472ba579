/* A loop's connections together, and the limits that hold for those of all loops. */
#ifndef HOST_CROWD_H
#define HOST_CROWD_H

#include "connections/connection.h"

/* Connections past the limit that may be open at once, while they are told so. */
enum { WD_MOST_REFUSED = 32 };

/* Before any of the loops runs. */
void wd_crowd_open(wd_crowd *crowd, wd_crowds *together);

/* Takes the descriptor over. False if it is being turned away. */
bool wd_crowd_admit(wd_crowd *crowd, int descriptor, wd_error *refusal);

/* Lets those that wait for a world ask for it again. */
void wd_crowd_retry_worlds(wd_crowd *crowd);

/* After each round: keeps within all_buffers_bytes. */
void wd_crowd_trim(wd_crowd *crowd);

/* Tells every peer that the daemon is stopping, and runs the loop until they have gone. */
void wd_crowd_see_off(wd_crowd *crowd);

/* Once it is empty. Its memory must last until the loop's next turn. */
void wd_crowd_close(wd_crowd *crowd);

#endif
