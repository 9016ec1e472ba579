/* A world's side of group/step.h, on its shard's thread. */
#ifndef HOST_MEMBER_H
#define HOST_MEMBER_H

#include "group/step.h"
#include "hosting/trip.h"

/* A step for `trip.to`, whose errand is not used.
 *
 * A reload's HOLD and COMMIT answer as `reload` does, and a snapshot's COMMIT as `snapshot` does. A
 * restore's HOLD gives the u64 tick, a u32 that is 1 if it has the label, that label's sized cut,
 * and then all its labels, sized. */
typedef struct wd_member_step {
    wd_trip trip; /* first, so that it leads back here */
    const wd_step *step;
    wd_game_files *files; /* the version that a reload brings */
    bool has_begun;
    struct wd_member_step *next; /* that came before this one was done */
} wd_member_step;

/* Takes a wd_member_step, and ends its trip. One that is still waiting then fails, unless it is an
 * END, which is always seen through. */
void wd_member_take_step(void *context);

/* After each advance. */
void wd_member_go_on(wd_hosted *world);

#endif
