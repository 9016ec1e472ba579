#include "protocol/limits.h"

#include "base/text.h"
#include "protocol/pack.h"

typedef struct limit {
    const char *name;
    size_t offset;
    uint64_t highest;
} limit;

#define DESCRIBE(name, usual, highest) {#name, offsetof(wd_limits, name), highest},
static const limit every_limit[] = {WD_LIMITS(DESCRIBE)};

wd_limits wd_limits_default(void) {
#define INITIALISE(name, usual, highest) .name = (usual),
    return (wd_limits){WD_LIMITS(INITIALISE)};
}

bool wd_limits_set(wd_limits *limits, wd_bytes name, uint64_t value, wd_error *error) {
    wd_hint hint = {.wrong = name};
    for (const limit *it = every_limit; it < every_limit + WD_COUNT(every_limit); it++) {
        if (!wd_bytes_equal(name, wd_bytes_of(it->name))) {
            wd_hint_offer(&hint, it->name);
            continue;
        }
        if (value < 1 || value > it->highest) {
            return wd_fail(error, WD_BAD_VALUE, "the limit %s must be from 1 to %" PRIu64, it->name,
                           it->highest);
        }
        memcpy((char *)limits + it->offset, &value, sizeof value);
        return true;
    }
    return wd_fail(error, WD_NOT_FOUND, "there is no limit '%.*s'%s", WD_SHOW(name),
                   wd_hint_words(&hint));
}

void wd_limits_pack(const wd_limits *limits, wd_buffer *out) {
    wd_pack_map(out, WD_COUNT(every_limit));
    for (const limit *it = every_limit; it < every_limit + WD_COUNT(every_limit); it++) {
        uint64_t value;
        memcpy(&value, (const char *)limits + it->offset, sizeof value);
        wd_pack_text(out, it->name);
        wd_pack_uint(out, value);
    }
}
