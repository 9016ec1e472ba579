#include "state/pools.h"

#include <inttypes.h>

#include "base/error_fields.h"

/* Parts that are kept for players who have yet to come. */
enum { SPARE_PARTS = 32 };

bool wd_pool_admits(uint64_t payer, wd_pool_use use, wd_error *error) {
    if (!payer || use.used <= use.limit / 2) {
        return true;
    }
    uint64_t ceiling = use.limit - use.limit / 4;
    if (use.used > ceiling) {
        return wd_fail_limit(error, WD_OVERLOADED, use.name,
                             "players may fill only three quarters of %" PRIu64, use.limit);
    }
    const uint64_t *held = use.held ? wd_map_find(use.held, payer) : NULL;
    return !held || use.is_first ||
           *held <= (ceiling - use.used) / (use.held->count + SPARE_PARTS) ||
           wd_fail_limit(error, WD_OVERLOADED, use.name,
                         "over half of %" PRIu64
                         " is in use, and this player has their part of the rest",
                         use.limit);
}

bool wd_pool_count(wd_map *held, uint64_t payer) {
    return payer && ++*wd_map_insert(held, payer) == 1;
}
