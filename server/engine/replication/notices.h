/* Events and kicks. They wait for the end of the tick, so that a call that fails takes them back.
 */
#ifndef ENGINE_NOTICES_H
#define ENGINE_NOTICES_H

#include "core/engine_state.h"

/* As wd_ops_links asks. */
size_t wd_sessions_gather(void *context, const wd_audience *wanted, wd_buffer *found);
void wd_notices_send(wd_engine *engine);

#endif
