/* Whoever has joined under an identity: their allowances, their account and their sight.
 *
 * What must last is in the system records. A wd_player is kept while they are connected, have yet
 * to leave, or are in debt. */
#ifndef ENGINE_PLAYERS_H
#define ENGINE_PLAYERS_H

#include "game/accounts.h"
#include "game/declarations.h"
#include "state/failures.h"

typedef struct wd_player {
    wd_viewer viewer;
    size_t connections; /* in any role */
    wd_account account;

    /* When each allowance will be whole again. */
    uint64_t requests_whole_ns;
    wd_map calls_whole_ns; /* by command */
} wd_player;

/* Counts a connection in or out. The last one out may free the player. */
wd_player *wd_players_connect(wd_runtime *runtime, wd_bytes identity);
void wd_players_disconnect(wd_runtime *runtime, wd_player *player);

/* Runs `on_connect` with the call's option `args`, and then `on_join` unless they are still
 * present. `claims` are packed, or empty. The caller undoes a failure. */
bool wd_players_welcome(wd_runtime *runtime, wd_call *call, wd_player *player, wd_bytes claims);

/* Starts their grace period, unless it has started or they are not present. */
void wd_players_begin_leaving(wd_runtime *runtime, const wd_player *player);

/* Nobody is connected to a world that has just opened, so all who were present begin to leave. */
void wd_players_open(wd_runtime *runtime);

/* Runs `on_leave` for those whose time is up. */
void wd_players_see_off(wd_runtime *runtime);

/* Runs `on_leave`, and notes it as a failure if that fails. */
bool wd_players_leave(wd_runtime *runtime, const wd_failure *leave);
void wd_players_free(wd_runtime *runtime);

/* allowances.c. Whether their account and every allowance are as a newcomer's would be. */
bool wd_player_owes_nothing(const wd_runtime *runtime, const wd_player *player);

/* Each fails with WD_OVERLOADED. */
bool wd_player_spend_request(const wd_runtime *runtime, wd_player *player, wd_error *error);
bool wd_player_spend_call(const wd_runtime *runtime, wd_player *player,
                          const wd_game_command *command, wd_error *error);

#endif
