/* A world as the daemon keeps it: a store, and one engine after another. lifecycle.h has its
 * states.
 *
 * When a commit fails or stalls, the engine is given up and another is loaded from the store. That
 * one serves reads until its first commit goes through.
 *
 * The main thread creates a world. From `wd_hosted_open` on it belongs to one shard's thread. */
#ifndef HOST_HOSTED_H
#define HOST_HOSTED_H

#include "cluster/lease.h"
#include "host_call.h"
#include "hosting/admin_args.h"
#include "hosting/lifecycle.h"
#include "hosting/replacement.h"
#include "metrics/metrics.h"
#include "workers/workers.h"

/* What a daemon's worlds have in common. Its functions are called on their shards' threads. */
typedef struct wd_host_context {
    const wd_config *config;
    const wd_games *games;
    wd_backend *backend;
    const wd_lease *lease; /* NULL without a cluster */
    wd_metrics *metrics;

    void (*report)(void *entry, wd_milestone milestone, const wd_error *error);
    void (*send)(void *entry, wd_host_call *call); /* a request that involves other worlds */

    wd_workers *workers;
} wd_host_context;

typedef struct wd_hosted_def {
    const wd_host_context *host;
    void *entry;
    wd_admin_args args;   /* which it takes over */
    uint64_t lease, node; /* in a cluster: the world's lease, and whom it was given to */

    /* A stored world runs its stored game, and writes nothing until `wd_hosted_proceed`. */
    bool is_stored;
    bool opens_late;         /* a stored one that opens after the start, and waits for no other */
    bool is_essential;       /* it ends, rather than keep trying, if it cannot open at first */
    wd_engine_source source; /* a fork's, which must last until it has settled or ended */
} wd_hosted_def;

wd_hosted *wd_hosted_create(const wd_hosted_def *def);
void wd_hosted_open(wd_hosted *world, uv_loop_t *loop, wd_mailbox *mailbox);

/* Once it has ended. */
void wd_hosted_destroy(wd_hosted *world);

/* These three are for any thread. The trouble is in words that anyone may read, or NULL. */
const char *wd_hosted_name(const wd_hosted *world);
const wd_game_folder *wd_hosted_game(const wd_hosted *world);
const char *wd_hosted_trouble(const wd_hosted *world, uint64_t now_ns);

/* Advance the world when it is due, and then take its ready sessions. Touch it, which makes it due,
 * after doing anything to one of its sessions. */
uint64_t wd_hosted_due_ns(const wd_hosted *world);
void wd_hosted_advance(wd_hosted *world);
wd_session *wd_hosted_take_ready(wd_hosted *world);
void wd_hosted_touch(wd_hosted *world);

/* Whether a session may open now. False with WD_OK means that the caller should wait. */
bool wd_hosted_admits(const wd_hosted *world, wd_error *error);
wd_session *wd_hosted_open_session(wd_hosted *world, void *user, const wd_credentials *credentials);
void wd_hosted_release_session(wd_hosted *world, wd_session *session);

/* These take a wd_hosted, and are made to be posted. To drop a world, erase it, after which it
 * stands still, and then dismiss it. */
void wd_hosted_proceed(void *world);
void wd_hosted_commit_now(void *context);
void wd_hosted_stop(void *world);
void wd_hosted_leave(void *world); /* stops it, while the daemon goes on */
void wd_hosted_erase(void *world);
void wd_hosted_dismiss(void *context);

/* A wd_host_call_handler for mail, whose context is the receiving world. */
void wd_hosted_deliver(void *context, wd_host_call *call);

/* ---- For work on a group of worlds: see group/member.h ---- */

/* Work that may have to wait for the world. Steps are taken in order. */
typedef struct wd_hosted_step {
    wd_host_call *call; /* completed when the step is done */

    /* Called after each advance, until it returns true. */
    bool (*attempt)(wd_hosted *world, struct wd_hosted_step *step);
    bool must_finish; /* otherwise it fails if it is still waiting when the next one comes */
    struct wd_hosted_step *next;
} wd_hosted_step;

void wd_hosted_add_step(wd_hosted *world, wd_hosted_step *step);

typedef struct wd_hosted_status {
    wd_hosted_states states;
    wd_engine *engine;
    wd_world_game *game;
    const wd_replacement *replacement; /* in progress, or NULL */
    const wd_error *failure;           /* NULL unless the store takes no commits */
    bool is_temporary;
    bool is_unfit; /* its version of the game refused to open it */
    bool has_mail_out, is_store_busy;
} wd_hosted_status;

wd_hosted_status wd_hosted_status_of(wd_hosted *world);

/* Gives a running world's engine up, and loads another from the store. */
void wd_hosted_abandon(wd_hosted *world, const wd_error *error);

/* A replacement (replacement.h), one step at a time. A failure during the current step is written
 * to `step_error`. Concluding finishes it if both commits are written, and otherwise cancels it. */
void wd_hosted_begin_replacement(wd_hosted *world, const wd_host_request *request,
                                 wd_game_files *files, wd_error *step_error);
void wd_hosted_write_replacement(wd_hosted *world, wd_error *step_error);
void wd_hosted_conclude_replacement(wd_hosted *world);

#endif
