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

#include "engine/host.h"
#include "engine/host_request.h"
#include "engine/restore.h"
#include "engine/session.h"
#include "protocol/limits.h"

typedef struct wd_engine wd_engine;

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

/* The name of the game that the restored world ran, or NULL. */
const char *wd_engine_stored_game(const wd_engine *engine);

/* Replaces the game and the host of its definition. Call it before starting. */
void wd_engine_set_game(wd_engine *engine, const char *game_name, const wd_engine_host *host);

/* The tick that was restored or, once it runs, the latest. */
uint64_t wd_engine_stored_tick(const wd_engine *engine);

/* Call it between restoring and starting if later commits may have been lost. The world then uses
 * none of their entity ids or letter numbers. */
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

/* Gives up on the store: the waiting writes get `storage_error`, and every session closes with
 * `reopening`. Take their output, release them and, once the store no longer reads the commit,
 * destroy the engine. */
void wd_engine_abandon(wd_engine *engine, const char *cause);

/* For a host that has lost the right to serve the world. It drops the output that has not been
 * taken, and the host must then close the sessions. The world itself can go on. */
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

/* A connection's side of the engine; `user` is the host's own. `credentials` are copied, and are
 * NULL on a daemon without auth. A `join` is answered by the engine, so pass its bytes on too: the
 * host only looks at it to choose the world and to check the token. */
wd_session *wd_session_open(wd_engine *engine, void *user, const wd_credentials *credentials);

/* The next session that has output, is closing, or has changed its mind about input. */
wd_session *wd_engine_take_ready(wd_engine *engine);

/* See host_request.h. NULL if none is ready. */
const wd_host_request *wd_engine_take_host_request(wd_engine *engine);

/* `error` is NULL if it went well. `result` is one packed value, or nothing for nil. */
void wd_engine_finish_host_request(wd_engine *engine, const wd_host_request *request,
                                   wd_bytes result, const wd_error *error);

/* The mail is copied, and runs in the next tick. `ticket` is the host's own. */
void wd_engine_accept_mail(wd_engine *engine, wd_bytes mail, void *ticket);

/* The next ticket whose mail is on disk, or NULL. A ticket comes back with `delivered` false if the
 * engine is stopping or held, or if its mail must wait for this world's upgrade. The sender then
 * sends it again. Take every ticket before destroying the engine.
 */
void *wd_engine_take_receipt(wd_engine *engine, bool *delivered);

#endif
