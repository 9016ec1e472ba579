/* A checksum shows that a stored world is what was written. This checks what the engine goes on to
 * rely on, so that one that was written wrongly is refused rather than run. */
#ifndef ENGINE_COMMIT_CHECKS_H
#define ENGINE_COMMIT_CHECKS_H

#include "state/state.h"

/* An `any` that is not MessagePack, as a native module can store, becomes nil. */
bool wd_restored_check(wd_state *state, wd_error *error);

#endif
