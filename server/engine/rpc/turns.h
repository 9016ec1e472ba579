/* Sharing time among the sessions whose requests can run: writes in a tick, and the rest between.
 */
#ifndef ENGINE_RPC_TURNS_H
#define ENGINE_RPC_TURNS_H

#include "rpc/rpc.h"

/* At the start of a tick: the connections in rotation, up to a budget of work. */
void wd_requests_apply(wd_rpc *rpc);

/* One slice of the time between ticks, for reads, steps and the like. */
typedef struct wd_slice {
    size_t next, count; /* among the runnable sessions */
    uint64_t until_ns;
    bool awaits_step;
} wd_slice;

wd_slice wd_slice_begin(wd_rpc *rpc);

/* Returns true if a `step` wants a tick. Run one, and then call this again. */
bool wd_slice_run(wd_rpc *rpc, wd_slice *slice);

#endif
