/* Whoever has joined under an identity: their connections, their allowances and their sight.
 *
 * What must last is in the ledger. This record is kept while they are connected or yet to leave. */
#ifndef ENGINE_PLAYERS_H
#define ENGINE_PLAYERS_H

#include "game/accounts.h"
#include "game/declarations.h"
#include "game/failures.h"

/* The union of its parts. */
typedef struct wd_sight {
    WD_VECTOR(wd_selection *) parts;
    uint64_t serial; /* of its entry; zero without one */
    uint64_t book_version, schema_version;
} wd_sight;

typedef struct wd_player {
    wd_engine *engine;
    wd_blob *name;
    wd_bytes identity; /* the same */
    wd_sessions sessions;
    wd_sight sight;
    wd_map deaths_seen; /* since the tick began */
    wd_account account;

    /* When each allowance will be whole again. */
    uint64_t requests_whole_ns, rows_whole_ns;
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

/* allowances.c. Each fails with WD_OVERLOADED. */
bool wd_player_spend_request(const wd_engine *engine, wd_player *player, wd_error *error);
bool wd_player_spend_call(const wd_engine *engine, wd_player *player,
                          const wd_game_command *command, wd_error *error);
bool wd_player_may_scan(const wd_engine *engine, const wd_player *player, wd_error *error);
void wd_player_spend_rows(const wd_engine *engine, wd_player *player, size_t rows);

/* sight.c */
void wd_sight_refresh(wd_player *player);
void wd_sight_clear(wd_sight *sight);

/* Their names, each sized. */
wd_reader wd_player_groups(const wd_player *player);
bool wd_player_is_in_group(const wd_player *player, wd_bytes group);

/* NULL while they see everything. */
static inline const wd_sight *wd_player_sight(wd_player *player) {
    const wd_engine *engine = player->engine;
    if (player->sight.book_version != engine->ledger.books[WD_BOOK_SIGHT].version ||
        player->sight.schema_version != engine->schema->version) {
        wd_sight_refresh(player);
    }
    return player->sight.serial ? &player->sight : NULL;
}

#endif
