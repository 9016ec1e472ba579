/* A world's side of group/step.h, on its shard's thread. */
#ifndef GROUP_MEMBER_H
#define GROUP_MEMBER_H

#include "group/step.h"
#include "hosting/hosted.h"

/* A step for one world.
 *
 * A reload's HOLD and COMMIT answer as `reload` does, and a snapshot's COMMIT as `snapshot` does. A
 * restore's HOLD begins with a u32 that is 1 for a temporary world, which goes on with the sized
 * names of those that it has exchanged mail with. A stored world goes on with the u64 tick, a u32
 * that is 1 if it has the label, that label's sized cut, and then all its labels, sized. */
typedef struct wd_member_step {
    wd_hosted_step base; /* first, so that it can be cast to this */
    const wd_step *step;
    wd_game_files *files; /* the version that a reload brings */
    bool has_begun;
} wd_member_step;

/* A wd_host_call_handler. The context of the call's completion is the wd_member_step. */
void wd_member_take_step(void *world, wd_host_call *call);

#endif
