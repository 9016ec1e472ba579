#include "game/accounts.h"

#include <math.h>

#include "base/error_fields.h"
#include "base/ids.h"

/* A player may use this many seconds of their share at once. */
#define BURST_NS (5 * WD_SECOND_NS)

/* Long enough to remember a player whose turn comes seldom, because many like them are waiting. */
#define FADE_NS (10 * WD_SECOND_NS)

/* A modest player's recent work is under a 500th of the time. */
#define MODEST_NS (FADE_NS / 500)

/* While the tick is late, each kind of work gets an eighth of the time, and this much at once. That
 * is enough for honest deltas to go on while a world catches up after a stall. */
static const uint64_t late_burst_ns[WD_WORK_KINDS] = {
    [WD_WORK_REQUESTS] = WD_SECOND_NS / 40, [WD_WORK_DELTAS] = WD_SECOND_NS / 10};

enum { LATE_PRICE = 8, KIND_PRICE = 4, INDEX_BITS = 24 };

/* A newcomer is not yet modest, or making new guests would be a way to the head of the line. */
wd_account wd_account_open(const wd_runtime *runtime) {
    uint64_t start_ns = MODEST_NS + MODEST_NS / 4;
    return (wd_account){.recent_ns = {(double)start_ns, (double)start_ns},
                        .recent_at_ns = runtime->state->now.monotonic_ns};
}

static double recent_ns(const wd_runtime *runtime, wd_account *account, wd_work_kind kind) {
    uint64_t now_ns = runtime->state->now.monotonic_ns;
    if (now_ns > account->recent_at_ns) {
        double left = exp(-(double)(now_ns - account->recent_at_ns) / (double)FADE_NS);
        account->recent_ns[WD_WORK_REQUESTS] *= left;
        account->recent_ns[WD_WORK_DELTAS] *= left;
        account->recent_at_ns = now_ns;
    }
    return account->recent_ns[kind];
}

/* Among very many players it takes less, so that all the modest together stay cheap. */
static bool is_modest(const wd_runtime *runtime, wd_account *account, wd_work_kind kind) {
    uint64_t most_ns = WD_MIN(MODEST_NS, FADE_NS / (4 * runtime->players.count));
    return recent_ns(runtime, account, kind) <= (double)most_ns;
}

static uint64_t next_tick_ns(const wd_runtime *runtime) {
    return runtime->state->clock.paused ? WD_NEVER : wd_clock_due_ns(&runtime->state->clock);
}

/* Modest players' reads and deltas have a second allowance for when the tick is late. Writes need
 * none, since the next tick that is on time takes theirs first. */
static bool has_reserve(const wd_runtime *runtime, wd_account *account, wd_work_kind kind) {
    return (kind == WD_WORK_DELTAS || !runtime->state->in_tick) &&
           is_modest(runtime, account, kind);
}

/* For the part of some work that came after the next tick was due. */
static void charge_lateness(wd_runtime *runtime, wd_account *account, wd_work_kind kind,
                            uint64_t from_ns, uint64_t cost_ns) {
    wd_late_work *late = &runtime->late_work[kind];
    late->paid_ns = WD_MAX(late->paid_ns, from_ns) + LATE_PRICE * cost_ns;
    if (has_reserve(runtime, account, kind)) {
        late->reserve_paid_ns = WD_MAX(late->reserve_paid_ns, from_ns) + LATE_PRICE * cost_ns;
    }
}

void wd_account_charge(wd_runtime *runtime, wd_account *account, wd_work_kind kind,
                       uint64_t began_ns, uint64_t cost_ns) {
    uint64_t now_ns = runtime->state->now.monotonic_ns,
             price_ns = cost_ns * 100 / runtime->state->limits.player_work_percent;
    account->paid_ns = WD_MAX(account->paid_ns, now_ns) + price_ns;
    /* What was paid for out of the whole share leaves no lasting debt for its kind. */
    uint64_t *kind_paid_ns = &account->kind_paid_ns[kind];
    *kind_paid_ns = WD_MIN(WD_MAX(*kind_paid_ns, now_ns), account->paid_ns) + KIND_PRICE * price_ns;
    uint64_t late_from_ns = WD_MAX(began_ns, next_tick_ns(runtime));
    if (began_ns + cost_ns > late_from_ns) {
        charge_lateness(runtime, account, kind, late_from_ns, began_ns + cost_ns - late_from_ns);
    }
    account->recent_ns[kind] = recent_ns(runtime, account, kind) + (double)cost_ns;
}

/* No one join uses up the burst, or a stall of the machine would turn an honest player away. */
void wd_account_charge_join(const wd_runtime *runtime, wd_account *account, uint64_t cost_ns) {
    uint64_t price_ns = cost_ns * 100 / runtime->state->limits.player_work_percent;
    account->joins_paid_ns = WD_MAX(account->joins_paid_ns, runtime->state->now.monotonic_ns) +
                             WD_MIN(price_ns, BURST_NS / 4);
}

bool wd_account_may_join(const wd_runtime *runtime, const wd_account *account, wd_error *error) {
    return account->joins_paid_ns <= runtime->state->now.monotonic_ns + BURST_NS ||
           wd_fail_limit(error, WD_OVERLOADED, "player_work_percent",
                         "this player has joined too often: try again in two seconds");
}

uint64_t wd_account_ready_ns(const wd_account *account, wd_work_kind kind) {
    uint64_t paid_ns = WD_MIN(account->paid_ns, account->kind_paid_ns[kind]);
    return WD_MAX(paid_ns, BURST_NS) - BURST_NS;
}

/* A tick that follows the last without a break is late for writes. Otherwise one costly write after
 * another would leave no time between ticks for anyone's reads. */
static bool is_on_time(const wd_runtime *runtime, wd_work_kind kind, uint64_t stopwatch_ns) {
    bool is_write =
        kind == WD_WORK_REQUESTS && runtime->state->in_tick && !runtime->state->clock.paused;
    return stopwatch_ns < next_tick_ns(runtime) && !(is_write && runtime->state->is_catching_up);
}

bool wd_account_has_time(const wd_runtime *runtime, wd_account *account, wd_work_kind kind,
                         uint64_t stopwatch_ns) {
    const wd_late_work *late = &runtime->late_work[kind];
    uint64_t furthest_ns = stopwatch_ns + LATE_PRICE * late_burst_ns[kind];
    return late->paid_ns <= furthest_ns || is_on_time(runtime, kind, stopwatch_ns) ||
           (late->reserve_paid_ns <= furthest_ns && has_reserve(runtime, account, kind));
}

void wd_accounts_rank(wd_runtime *runtime, void *line, size_t count, wd_account_fn *account_of,
                      wd_work_kind kind) {
    if (count < 2) {
        return;
    }
    void **waiting = memcpy(wd_alloc_zeroed(count, sizeof(void *)), line, count * sizeof(void *));
    /* Each is an index. A player's has their recent work above it, to sort by. */
    wd_ids players = {0}, others = {0};
    for (size_t i = 0; i < count; i++) {
        wd_account *account = account_of(waiting[i]);
        if (account) {
            wd_vector_push(&players, (uint64_t)recent_ns(runtime, account, kind) << INDEX_BITS | i);
        } else {
            wd_vector_push(&others, i);
        }
    }
    wd_ids_sort(&players);
    const wd_ids *turns[] = {&others, &players};
    size_t first = account_of(waiting[0]) != NULL;
    for (size_t turn = first, ranked = 0; ranked < count; turn++) {
        const wd_ids *indexes = turns[turn % 2];
        size_t at = (turn - first) / 2;
        if (at < indexes->count) {
            memcpy((void **)line + ranked++, &waiting[indexes->items[at] % (1U << INDEX_BITS)],
                   sizeof(void *));
        }
    }
    free(waiting);
    wd_vector_free(&players);
    wd_vector_free(&others);
}
