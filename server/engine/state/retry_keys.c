#include "state/retry_keys.h"

wd_bytes wd_retry_result(wd_bytes value) {
    const uint8_t *bytes = value.data;
    return value.size >= WD_RETRY_HEAD_BYTES && bytes[0] == WD_RETRY_MARK
               ? (wd_bytes){bytes + WD_RETRY_HEAD_BYTES, value.size - WD_RETRY_HEAD_BYTES}
               : value;
}

void wd_retry_expire(wd_state *state) {
    for (const wd_entry *entry; (entry = wd_records_due(&state->records, WD_RETRY_KEYS_BY_CLOCK,
                                                        state->now.unix_seconds));) {
        wd_records_remove(&state->records, WD_NAMESPACE_RETRY_KEYS, entry->is.key);
    }
}
