/* One world's tick, as its host drives it.
 *
 * The engine does no I/O and reads no clock. It takes bytes, the time and "that commit is done",
 * and gives back bytes and commits. An engine and its sessions belong to one thread. After each
 * round of I/O a host does this:
 *
 *     deadline = wd_engine_advance(engine, now);
 *     if ((commit = wd_engine_take_commit(engine))) { hand it to the store }
 *     while ((session = wd_engine_take_ready(engine))) { write its output; see if it is closing }
 *     wait for I/O, or until the deadline */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/commit.h"
#include "engine/host.h"
#include "protocol/limits.h"
#include "protocol/methods.h"

typedef struct wd_session wd_session;

/* Whose stored parts an engine is given. */
typedef enum wd_origin {
    WD_OWN,      /* its own, if any */
    WD_FORKED,   /* another world's: it is paused, and sends none of their mail */
    WD_REPLACES, /* see `legacy` in host_request.h */
} wd_origin;

typedef struct wd_engine_def {
    const char *name;      /* copied */
    const char *game_name; /* copied; NULL without a game */
    wd_engine_host host;
    wd_limits limits;
    uint64_t seed;         /* for a new world */
    uint32_t tick_rate_hz; /* zero for the game's, else 30 */
    bool paused;           /* for this run only */
    bool read_only;        /* after a failed commit: no ticks or writes until one succeeds */
    wd_origin origin;
    bool temporary; /* it makes no commits, and nothing waits for one */

    /* From `create_world`, for a new world, which keeps its rate and pause for good. */
    wd_bytes args; /* copied; packed, for `on_create` */
    uint32_t own_tick_rate_hz;
    bool stays_paused;
} wd_engine_def;

wd_engine *wd_engine_create(const wd_engine_def *def);

/* What its game's code is handed: see runtime.h. */
wd_runtime *wd_engine_runtime(wd_engine *engine);

/* Gives back a stored part: the newest snapshot's, then each later commit's, in order. */
bool wd_engine_restore(wd_engine *engine, wd_bytes part, wd_error *error);

/* Between restoring and starting: the game that the stored world ran, or NULL; and giving it a game
 * and a host in place of those of its definition. */
const char *wd_engine_stored_game(const wd_engine *engine);
void wd_engine_set_game(wd_engine *engine, const char *game_name, const wd_engine_host *host);

/* Also between the two: the tick that was restored; and saying that the world may have gone on from
 * there, in commits that are lost, so that it uses none of their entity ids or letter numbers. */
uint64_t wd_engine_stored_tick(const wd_engine *engine);
void wd_engine_skip_lost_numbers(wd_engine *engine);

/* Loads the game, and creates the world if nothing was restored. A first commit is then due, and
 * nothing ticks and no write is applied until it is done. After a failure, destroy the engine. */
bool wd_engine_start(wd_engine *engine, wd_now now, wd_error *error);

/* Does what is due, at most one tick or one slice of long work. Returns the monotonic time of the
 * next thing due, which is not after `now` if there is more to do at once, or WD_NEVER. */
uint64_t wd_engine_advance(wd_engine *engine, wd_now now);

/* NULL unless one is due and none is in flight. */
const wd_commit *wd_engine_take_commit(wd_engine *engine);

/* The commit is on disk. There is no way to say that it failed: try it again, or give up. */
void wd_engine_commit_done(wd_engine *engine);

/* Makes a commit due, though nothing may have changed. */
void wd_engine_commit_now(wd_engine *engine);

/* The store has lost what came before the commit in flight. Take a snapshot in its place. */
void wd_engine_redo_commit_as_snapshot(wd_engine *engine);

/* While the store is short of space, `drop_label` is a host request and takes no snapshot. */
void wd_engine_note_space(wd_engine *engine, bool is_short);

/* Gives up: the waiting writes get `storage_error`, and every session closes with `reopening`. Take
 * their output, release them and, once the store no longer reads the commit, destroy the engine. */
void wd_engine_abandon(wd_engine *engine, const char *cause);

/* For a host that may no longer speak for the world: forgets the output that it has not taken, of
 * sessions that it must then close. The world itself can go on. */
void wd_engine_withhold_output(wd_engine *engine);
void wd_engine_close_sessions(wd_engine *engine, const char *code, const char *message);

/* Ends the world's run: no more ticks or requests, and a last snapshot is due. Go on taking commits
 * until `wd_engine_stopped`, by when every session is closing with `shutdown`. */
void wd_engine_stop(wd_engine *engine);
bool wd_engine_stopped(const wd_engine *engine);

/* The same for a world that goes on elsewhere: its sessions close with `reopening`. */
void wd_engine_leave(wd_engine *engine);

/* The same for a world that is being dropped: at once, without a snapshot, and its sessions close
 * with `not_found`. A commit in flight must still be done, or have failed, before it is destroyed.
 */
void wd_engine_drop(wd_engine *engine);

/* Packs what `stats` or `systems` gives, for the host's metrics and its list of worlds. */
void wd_engine_describe(wd_engine *engine, wd_method_id method, wd_buffer *out);

/* Tears the systems down, and frees any sessions that are left. */
void wd_engine_destroy(wd_engine *engine);

/* Who the host has found a connection to be, from the token in its `join`. */
typedef struct wd_credentials {
    wd_bytes identity;
    wd_role role;
    wd_bytes claims;   /* the token's, as a MessagePack map */
    const char *token; /* a guest's new or renewed one, for the reply; or NULL */
} wd_credentials;

/* A connection's side of the engine; `user` is the host's own. `credentials` are copied, and are
 * NULL on a daemon without auth. A `join` is answered by the engine, so pass its bytes on too: the
 * host only looks at it to choose the world and to check the token. */
wd_session *wd_session_open(wd_engine *engine, void *user, const wd_credentials *credentials);
void *wd_session_user(const wd_session *session);

/* A packed list of addresses, or nothing, for the reply to `join`. It is copied. */
void wd_session_name_nodes(wd_session *session, wd_bytes nodes);

/* How many connections the daemon had with this one. A player's `join` must leave room for others.
 */
void wd_session_note_connections(wd_session *session, size_t connections);
bool wd_session_is_a_players(const wd_session *session);

/* Any bytes, cut anywhere. */
void wd_session_receive(wd_session *session, wd_bytes input);

/* The peer will send no more. What it sent whole is still answered, and then the session closes. */
void wd_session_end_input(wd_session *session);

/* False while too much is unanswered or unsent: stop reading until it is ready again. */
bool wd_session_wants_input(const wd_session *session);

/* The next session that has output, is closing, or has changed its mind about input. */
wd_session *wd_engine_take_ready(wd_engine *engine);

/* Whole messages to send. The host empties it, or swaps an empty buffer in. */
wd_buffer *wd_session_output(wd_session *session);

/* Empties it too, and is quicker. The bytes last until the engine is next called. */
wd_bytes wd_session_take_output(wd_session *session);

/* How much the host has taken and not yet written to the socket. */
void wd_session_set_unsent(wd_session *session, size_t unsent_bytes);

/* The memory that the session's own buffers take. */
size_t wd_session_buffer_bytes(const wd_session *session);

/* Drops what is unanswered, and ends the output with a `closing` notification. */
void wd_session_close(wd_session *session, const char *code, const char *message);

/* True once the output is all that there will be: send it, close the socket and release. */
bool wd_session_closing(const wd_session *session);

/* The code in its `closing` notification; "" if it has none. */
const char *wd_session_closing_code(const wd_session *session);

/* The host is done with it. Whole requests that it had received still take effect. */
void wd_session_release(wd_session *session);

#endif
