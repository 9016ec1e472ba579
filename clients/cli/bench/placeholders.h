/* Strings such as "$avatar" and "$int(1..6)", which stand for a value that varies. */
#ifndef BENCH_PLACEHOLDERS_H
#define BENCH_PLACEHOLDERS_H

#include "worldd/client.h"

typedef struct wd_filling {
    uint64_t player, avatar, seq;
    const char *identity;
    uint64_t random;
    bool used_avatar; /* out */
} wd_filling;

/* A copy with each one filled in. It fails only on one that is malformed, whatever the filling. */
wd_data *wd_placeholders_fill(const wd_data *data, wd_filling *filling, wd_error *error);

#endif
