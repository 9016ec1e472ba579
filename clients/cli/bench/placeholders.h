/* Strings such as "$avatar" and "$int(1..6)", which stand for a value that varies. */
#ifndef BENCH_PLACEHOLDERS_H
#define BENCH_PLACEHOLDERS_H

#include "worldd/client.h"

typedef struct wd_placeholder_values {
    uint64_t player, avatar, seq;
    const char *identity;
    uint64_t random;
    bool used_avatar; /* out */
} wd_placeholder_values;

/* A copy with each one filled in. It fails only on one that is malformed, whatever the values. */
wd_data *wd_placeholders_fill(const wd_data *data, wd_placeholder_values *values, wd_error *error);

#endif
