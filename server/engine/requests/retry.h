/* Retry keys: the same key from the same identity gives the first result, and does nothing again.
 * With another request it is a conflict. */
#ifndef ENGINE_RETRY_H
#define ENGINE_RETRY_H

#include "requests/call.h"

/* Runs `body` unless the call's option `key` has a result already. */
bool wd_retry_run(wd_call *call, bool (*body)(wd_call *call));
void wd_retry_expire(wd_engine *engine);

/* The packed result within the value of a key's entry. */
wd_bytes wd_retry_result(wd_bytes value);

#endif
