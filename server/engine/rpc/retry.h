/* Retry keys: the same key from the same identity gives the first result, and does nothing again.
 * With another request it is a conflict. */
#ifndef ENGINE_RETRY_H
#define ENGINE_RETRY_H

#include "rpc/request.h"

/* Runs `body` unless the request's option `key` has a result already. */
bool wd_retry_run(wd_request *request, bool (*body)(wd_request *request));

#endif
