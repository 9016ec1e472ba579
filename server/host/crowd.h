/* The limits that hold for a loop's connections together. */
#ifndef HOST_CROWD_H
#define HOST_CROWD_H

#include "connection.h"

/* Connections past the limit that may be open at once, while they are told so. */
enum { WD_MOST_REFUSED = 32 };

/* Takes the descriptor over. False if it is being turned away. */
bool wd_crowd_admit(wd_crowd *crowd, int descriptor, wd_error *refusal);

/* Lets those that wait for a world ask for it again. */
void wd_crowd_retry_worlds(wd_crowd *crowd);

/* After each round: keeps within all_buffers_bytes. */
void wd_crowd_trim(wd_crowd *crowd);

void wd_crowd_close_all(wd_crowd *crowd, const char *code, const char *message);

/* Drops those that have nothing more to gain by lingering, or with `all` every one. */
void wd_crowd_drop(wd_crowd *crowd, bool all);

/* Once it is empty. */
void wd_crowd_free(wd_crowd *crowd);

#endif
