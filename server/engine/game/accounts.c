#include "game/accounts.h"

#include <math.h>

#include "base/ids.h"
#include "game/players.h"
#include "requests/session.h"

/* A player may use this many seconds of their share at once. */
#define BURST_NS (5 * WD_SECOND_NS)

/* Long enough to remember a player whose turn comes seldom, because many like them are waiting. */
#define FADE_NS (10 * WD_SECOND_NS)

/* A modest player's recent work is under a 500th of the time. A newcomer starts half way there, or
 * making new guests would be a way to the head of the line. */
#define MODEST_NS (FADE_NS / 500)

/* While the tick is late, players together get a fifth of the time, and so much at once. The last
 * part of that is kept for modest ones. */
#define LATE_BURST_NS (WD_SECOND_NS / 10)
#define MODEST_LATE_BURST_NS (LATE_BURST_NS * 3 / 2)

enum { LATE_PRICE = 5, KIND_PRICE = 4, INDEX_BITS = 24 };

wd_account wd_account_open(const wd_engine *engine) {
    return (wd_account){.recent_ns = (double)MODEST_NS / 2,
                        .recent_at_ns = engine->state.now.monotonic_ns};
}

static double recent_ns(const wd_engine *engine, wd_account *account) {
    uint64_t now_ns = engine->state.now.monotonic_ns;
    if (now_ns > account->recent_at_ns) {
        account->recent_ns *= exp(-(double)(now_ns - account->recent_at_ns) / (double)FADE_NS);
        account->recent_at_ns = now_ns;
    }
    return account->recent_ns;
}

static bool is_late(const wd_engine *engine, uint64_t stopwatch_ns) {
    return !engine->state.clock.paused && stopwatch_ns >= wd_clock_due_ns(&engine->state.clock);
}

void wd_account_charge(wd_engine *engine, wd_account *account, wd_work_kind kind, uint64_t began_ns,
                       uint64_t cost_ns) {
    uint64_t now_ns = engine->state.now.monotonic_ns,
             price_ns = cost_ns * 100 / engine->state.limits.player_work_percent;
    account->paid_ns = WD_MAX(account->paid_ns, now_ns) + price_ns;
    /* What was paid for out of the whole share leaves no lasting debt for its kind. */
    uint64_t *kind_paid_ns = &account->kind_paid_ns[kind];
    *kind_paid_ns = WD_MIN(WD_MAX(*kind_paid_ns, now_ns), account->paid_ns) + KIND_PRICE * price_ns;
    account->recent_ns = recent_ns(engine, account) + (double)cost_ns;
    if (is_late(engine, began_ns)) {
        engine->late_work_paid_ns =
            WD_MAX(engine->late_work_paid_ns, began_ns) + LATE_PRICE * cost_ns;
    }
}

uint64_t wd_account_ready_ns(const wd_account *account, wd_work_kind kind) {
    uint64_t paid_ns = WD_MIN(account->paid_ns, account->kind_paid_ns[kind]);
    return WD_MAX(paid_ns, BURST_NS) - BURST_NS;
}

bool wd_account_has_time(const wd_engine *engine, wd_account *account, uint64_t stopwatch_ns) {
    uint64_t paid_ns = engine->late_work_paid_ns;
    if (paid_ns <= stopwatch_ns + LATE_PRICE * LATE_BURST_NS || !is_late(engine, stopwatch_ns)) {
        return true;
    }
    /* Among very many, modest means less, so that all the modest together stay few. */
    double modest_ns = (double)WD_MIN(MODEST_NS, FADE_NS / (LATE_PRICE * engine->players.count));
    return recent_ns(engine, account) <= modest_ns &&
           paid_ns <= stopwatch_ns + LATE_PRICE * MODEST_LATE_BURST_NS;
}

void wd_sessions_rank(wd_engine *engine, wd_sessions *sessions) {
    if (sessions->count < 2) {
        return;
    }
    /* Each is a session's index. A player's has their recent work above it, to sort by. */
    wd_ids players = {0}, others = {0};
    for (size_t i = 0; i < sessions->count; i++) {
        wd_player *player = wd_session_player(sessions->items[i]);
        if (player) {
            wd_vector_push(&players,
                           (uint64_t)recent_ns(engine, &player->account) << INDEX_BITS | i);
        } else {
            wd_vector_push(&others, i);
        }
    }
    wd_ids_sort(&players);
    const wd_ids *turns[] = {&others, &players};
    size_t first = wd_session_viewer(sessions->items[0]) != NULL;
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
