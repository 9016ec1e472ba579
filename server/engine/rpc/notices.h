/* Events and kicks. They wait for the end of the tick, so that a call that fails takes them back.
 */
#ifndef ENGINE_NOTICES_H
#define ENGINE_NOTICES_H

#include "rpc/session.h"

/* The `gather` of wd_ops_links, whose context is the wd_rpc. */
size_t wd_sessions_gather(void *context, const wd_audience *wanted, wd_buffer *found);
void wd_notices_send(wd_rpc *rpc);

#endif
