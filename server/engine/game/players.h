/* Whoever has joined under an identity: their connections, their allowances and their sight.
 *
 * What must last is in the system records. This struct is kept while they are connected, yet to
 * leave, or in debt. */
#ifndef ENGINE_PLAYERS_H
#define ENGINE_PLAYERS_H

#include "game/accounts.h"
#include "game/declarations.h"
#include "state/failures.h"

typedef struct wd_player {
    wd_engine *engine;
    wd_viewer viewer;
    wd_sessions sessions;
    wd_map deaths_seen; /* since the tick began */
    wd_account account;

    /* When each allowance will be whole again. */
    uint64_t requests_whole_ns;
    wd_map calls_whole_ns; /* by command */
} wd_player;

/* players.c */
bool wd_join_is_a_players(const wd_session *session, const msgpack_object *args);
void wd_players_disconnect(wd_session *session);

/* It will run no more requests. The grace period does not wait for its socket to drain. */
void wd_players_note_end(const wd_session *session);

/* Nobody is connected to a world that has just opened, so all who were present begin to leave. */
void wd_players_open(wd_engine *engine);

/* Runs `on_leave` for those whose time is up. */
void wd_players_see_off(wd_engine *engine);

/* Runs `on_leave`, and notes it as a failure if that fails. */
bool wd_players_leave(wd_engine *engine, const wd_failure *leave);
void wd_players_free(wd_engine *engine);

/* allowances.c */

/* Whether their account and every allowance are as a newcomer's would be. */
bool wd_player_owes_nothing(const wd_engine *engine, const wd_player *player);

/* Each fails with WD_OVERLOADED. */
bool wd_player_spend_request(const wd_engine *engine, wd_player *player, wd_error *error);
bool wd_player_spend_call(const wd_engine *engine, wd_player *player,
                          const wd_game_command *command, wd_error *error);

#endif
