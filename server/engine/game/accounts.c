#include "game/accounts.h"

#include <math.h>

#include "base/error_fields.h"
#include "base/ids.h"
#include "game/players.h"
#include "requests/session.h"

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
wd_account wd_account_open(const wd_engine *engine) {
    uint64_t start_ns = MODEST_NS + MODEST_NS / 4;
    return (wd_account){.recent_ns = {(double)start_ns, (double)start_ns},
                        .recent_at_ns = engine->state.now.monotonic_ns};
}

static double recent_ns(const wd_engine *engine, wd_account *account, wd_work_kind kind) {
    uint64_t now_ns = engine->state.now.monotonic_ns;
    if (now_ns > account->recent_at_ns) {
        double left = exp(-(double)(now_ns - account->recent_at_ns) / (double)FADE_NS);
        account->recent_ns[WD_WORK_REQUESTS] *= left;
        account->recent_ns[WD_WORK_DELTAS] *= left;
        account->recent_at_ns = now_ns;
    }
    return account->recent_ns[kind];
}

/* Among very many players it takes less, so that all the modest together stay cheap. */
static bool is_modest(const wd_engine *engine, wd_account *account, wd_work_kind kind) {
    uint64_t most_ns = WD_MIN(MODEST_NS, FADE_NS / (4 * engine->players.count));
    return recent_ns(engine, account, kind) <= (double)most_ns;
}

static uint64_t next_tick_ns(const wd_engine *engine) {
    return engine->state.clock.paused ? WD_NEVER : wd_clock_due_ns(&engine->state.clock);
}

/* Modest players' reads and deltas have a second allowance for when the tick is late. Writes need
 * none, since the next tick that is on time takes theirs first. */
static bool has_reserve(const wd_engine *engine, wd_account *account, wd_work_kind kind) {
    return (kind == WD_WORK_DELTAS || !engine->state.in_tick) && is_modest(engine, account, kind);
}

/* For the part of some work that came after the next tick was due. */
static void charge_lateness(wd_engine *engine, wd_account *account, wd_work_kind kind,
                            uint64_t from_ns, uint64_t cost_ns) {
    wd_late_work *late = &engine->late_work[kind];
    late->paid_ns = WD_MAX(late->paid_ns, from_ns) + LATE_PRICE * cost_ns;
    if (has_reserve(engine, account, kind)) {
        late->reserve_paid_ns = WD_MAX(late->reserve_paid_ns, from_ns) + LATE_PRICE * cost_ns;
    }
}

void wd_account_charge(wd_engine *engine, wd_account *account, wd_work_kind kind, uint64_t began_ns,
                       uint64_t cost_ns) {
    uint64_t now_ns = engine->state.now.monotonic_ns,
             price_ns = cost_ns * 100 / engine->state.limits.player_work_percent;
    account->paid_ns = WD_MAX(account->paid_ns, now_ns) + price_ns;
    /* What was paid for out of the whole share leaves no lasting debt for its kind. */
    uint64_t *kind_paid_ns = &account->kind_paid_ns[kind];
    *kind_paid_ns = WD_MIN(WD_MAX(*kind_paid_ns, now_ns), account->paid_ns) + KIND_PRICE * price_ns;
    uint64_t late_from_ns = WD_MAX(began_ns, next_tick_ns(engine));
    if (began_ns + cost_ns > late_from_ns) {
        charge_lateness(engine, account, kind, late_from_ns, began_ns + cost_ns - late_from_ns);
    }
    account->recent_ns[kind] = recent_ns(engine, account, kind) + (double)cost_ns;
}

/* No one join uses up the burst, or a stall of the machine would turn an honest player away. */
void wd_account_charge_join(const wd_engine *engine, wd_account *account, uint64_t cost_ns) {
    uint64_t price_ns = cost_ns * 100 / engine->state.limits.player_work_percent;
    account->joins_paid_ns = WD_MAX(account->joins_paid_ns, engine->state.now.monotonic_ns) +
                             WD_MIN(price_ns, BURST_NS / 4);
}

bool wd_account_may_join(const wd_engine *engine, const wd_account *account, wd_error *error) {
    return account->joins_paid_ns <= engine->state.now.monotonic_ns + BURST_NS ||
           wd_fail_limit(error, WD_OVERLOADED, "player_work_percent",
                         "this player has joined too often: try again in two seconds");
}

uint64_t wd_account_ready_ns(const wd_account *account, wd_work_kind kind) {
    uint64_t paid_ns = WD_MIN(account->paid_ns, account->kind_paid_ns[kind]);
    return WD_MAX(paid_ns, BURST_NS) - BURST_NS;
}

/* A tick that follows the last without a break is late for writes. Otherwise one dear write after
 * another would leave no time between ticks for anyone's reads. */
static bool is_on_time(const wd_engine *engine, wd_work_kind kind, uint64_t stopwatch_ns) {
    bool is_write =
        kind == WD_WORK_REQUESTS && engine->state.in_tick && !engine->state.clock.paused;
    return stopwatch_ns < next_tick_ns(engine) && !(is_write && engine->is_catching_up);
}

bool wd_account_has_time(const wd_engine *engine, wd_account *account, wd_work_kind kind,
                         uint64_t stopwatch_ns) {
    const wd_late_work *late = &engine->late_work[kind];
    uint64_t furthest_ns = stopwatch_ns + LATE_PRICE * late_burst_ns[kind];
    return late->paid_ns <= furthest_ns || is_on_time(engine, kind, stopwatch_ns) ||
           (late->reserve_paid_ns <= furthest_ns && has_reserve(engine, account, kind));
}

void wd_sessions_rank(wd_engine *engine, wd_sessions *sessions, wd_work_kind kind) {
    if (sessions->count < 2) {
        return;
    }
    /* Each is a session's index. A player's has their recent work above it, to sort by. */
    wd_ids players = {0}, others = {0};
    for (size_t i = 0; i < sessions->count; i++) {
        wd_player *player = wd_session_player(sessions->items[i]);
        if (player) {
            wd_vector_push(&players,
                           (uint64_t)recent_ns(engine, &player->account, kind) << INDEX_BITS | i);
        } else {
            wd_vector_push(&others, i);
        }
    }
    wd_ids_sort(&players);
    const wd_ids *turns[] = {&others, &players};
    size_t first = wd_session_player(sessions->items[0]) != NULL;
    wd_sessions ranked = {0};
    wd_vector_reserve(&ranked, sessions->count);
    for (size_t turn = first; ranked.count < sessions->count; turn++) {
        const wd_ids *line = turns[turn % 2];
        size_t at = (turn - first) / 2;
        if (at < line->count) {
            ranked.items[ranked.count++] = sessions->items[line->items[at] % (1U << INDEX_BITS)];
        }
    }
    wd_vector_free(sessions);
    *sessions = ranked;
    wd_vector_free(&players);
    wd_vector_free(&others);
}
