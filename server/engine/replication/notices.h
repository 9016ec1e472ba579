/* Events and kicks. They wait for the end of the tick, so that a call that fails takes them back.
 */
#ifndef ENGINE_NOTICES_H
#define ENGINE_NOTICES_H

#include "core/state.h"

void wd_notices_send(wd_engine *engine);

#endif
