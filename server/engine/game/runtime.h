/* The game layer: a world's game, and what runs it. That is its systems, watchers, machines,
 * message handlers, commands and players.
 *
 * It uses the operations below it, and knows no connection and no store. Each reload brings a new
 * wd_game, and the runtime holds what outlasts one. engine/runtime.h is its face to game code. */
#ifndef ENGINE_GAME_RUNTIME_H
#define ENGINE_GAME_RUNTIME_H

#include "engine/game.h"
#include "engine/runtime.h"
#include "methods/call.h"

/* What is done for players: see game/accounts.h. */
typedef enum wd_work_kind { WD_WORK_REQUESTS, WD_WORK_DELTAS, WD_WORK_KINDS } wd_work_kind;

/* When the work that was done for them while the tick was late will have been paid for. */
typedef struct wd_late_work {
    uint64_t paid_ns, reserve_paid_ns;
} wd_late_work;

struct wd_runtime {
    wd_state *state;
    wd_ops *ops;
    wd_game *game; /* never NULL: without one it is empty */

    /* Of the last callback that failed. */
    wd_buffer rejection; /* its packed `data` */
    bool overran;
    wd_error last_script_error;

    wd_cursor offsets_settled, parents_told; /* see parents.h */
    uint64_t offsets_schema_version;
    wd_map coroutines; /* an entity, to the index of the machine that holds one for it */

    wd_string_map players; /* by identity */
    size_t players_after_sweep;
    wd_late_work late_work[WD_WORK_KINDS]; /* see accounts.c */
};

/* Logs and counts a callback's failure. `what` and `name` say whose, as in "the command" "heal". */
void wd_runtime_report(wd_runtime *runtime, const char *what, const char *name,
                       const wd_error *error);

/* The same within a client's call. A game that makes a call is told of the failure instead. */
static inline void wd_call_report(wd_runtime *runtime, wd_call *call, const char *what,
                                  const char *name) {
    if (call->is_clients && call->error->code == WD_SCRIPT_ERROR) {
        wd_runtime_report(runtime, what, name, call->error);
    }
}

#endif
