/* Players pay for their own work.
 *
 * Each request and each delta of a player's is timed, and charged to one account for their
 * identity. Work cannot be cut short, so it is charged afterwards and may leave a debt. Three rules
 * say whose work may start:
 *
 * - A player who has used up `player_work_percent` waits until time has paid the debt off.
 * - When there is not time for everyone, those who have lately used least go first.
 * - Once the next tick is due, all players together get only a small part of the time. */
#ifndef ENGINE_ACCOUNTS_H
#define ENGINE_ACCOUNTS_H

#include "game/runtime.h"

typedef struct wd_account {
    uint64_t paid_ns; /* when all its work will have been paid for */

    /* The same for each kind alone, at a higher price. Either clock lets work start, so a flood of
     * one kind does not stop the other. */
    uint64_t kind_paid_ns[WD_WORK_KINDS];

    /* The same for joins alone. They cannot wait, since each would hold a connection meanwhile. */
    uint64_t joins_paid_ns;

    /* Its work, fading with age, as of `recent_at_ns`. The kinds are ranked apart, or a player's
     * steady deltas would keep their requests at the back of the line for good. */
    double recent_ns[WD_WORK_KINDS];
    uint64_t recent_at_ns;
} wd_account;

wd_account wd_account_open(const wd_runtime *runtime);

/* What the host will spend on sending so much, which the engine's stopwatch does not see. */
static inline uint64_t wd_sending_cost_ns(uint64_t size_bytes) {
    return size_bytes / 2;
}

/* `began_ns` is by the stopwatch. */
void wd_account_charge(wd_runtime *runtime, wd_account *account, wd_work_kind kind,
                       uint64_t began_ns, uint64_t cost_ns);

/* For the game's hooks, whether or not they let the player in. */
void wd_account_charge_join(const wd_runtime *runtime, wd_account *account, uint64_t cost_ns);

/* Fails with WD_OVERLOADED while its joins have taken more than its share. */
bool wd_account_may_join(const wd_runtime *runtime, const wd_account *account, wd_error *error);

/* When it is next within its share. */
uint64_t wd_account_ready_ns(const wd_account *account, wd_work_kind kind);

/* Whether the tick can spare time for it, at that reading of the stopwatch. */
bool wd_account_has_time(const wd_runtime *runtime, wd_account *account, wd_work_kind kind,
                         uint64_t stopwatch_ns);

/* The account of something that waits for its turn; NULL unless it is a player's. */
typedef wd_account *wd_account_fn(void *waiting);

/* `line` is an array of pointers. This puts the players' in order of their recent work, least
 * first, and lets them take turns with the others. Equals keep their order. */
void wd_accounts_rank(wd_runtime *runtime, void *line, size_t count, wd_account_fn *account_of,
                      wd_work_kind kind);

#endif
