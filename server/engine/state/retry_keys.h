/* Retry keys as they are stored: system records that expire by the clock. See rpc/retry.h. */
#ifndef ENGINE_STATE_RETRY_KEYS_H
#define ENGINE_STATE_RETRY_KEYS_H

#include "state/state.h"

/* An entry's value is this byte, which begins no MessagePack value, the request's fingerprint, and
 * the result. Format 1 stored the result alone. */
enum { WD_RETRY_MARK = 0xc1, WD_RETRY_HEAD_BYTES = 1 + sizeof(uint64_t) };

/* The packed result within an entry's value. */
wd_bytes wd_retry_result(wd_bytes value);
void wd_retry_expire(wd_state *state);

#endif
