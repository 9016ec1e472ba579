/* A world as the daemon keeps it: a store, and one engine after another.
 *
 *     loading -> running -> retiring -> ended
 *        ^  \                  |
 *        |   `-> resting       |   when a commit fails or stalls, the engine is given up and the
 *        `---------'-----------'   next one serves reads until its first commit goes through
 *
 * The main thread creates it. From `wd_hosted_open` on it belongs to one shard's thread. */
#ifndef HOST_HOSTED_H
#define HOST_HOSTED_H

#include "cluster/lease.h"
#include "hosting/store_job.h"
#include "hosting/trip.h"
#include "hosting/wish.h"
#include "metrics/metrics.h"
#include "workers/workers.h"

typedef enum wd_milestone {
    WD_LOADED,  /* a stored world is ready to write, or cannot be read and will keep trying */
    WD_SETTLED, /* its first commit is on disk, or it will keep trying */
    WD_ERASED,  /* or, with an error, it could not be */
    WD_ENDED,   /* it was stopped or dropped; with an error, it failed to open or to save */
    WD_STUCK,   /* it ended with a store thread that never came back, and cannot be destroyed */
} wd_milestone;

/* What a daemon's worlds have in common. Its functions are called on their shards' threads. */
typedef struct wd_grounds {
    const wd_config *config;
    const wd_games *games;
    wd_depot *depot;
    const wd_lease *lease; /* NULL without a cluster */
    wd_metrics *metrics;

    void (*tell)(void *listing, wd_milestone milestone, const wd_error *error);
    void (*send)(void *listing, wd_trip *trip); /* an errand that involves other worlds */

    wd_workers *workers;
} wd_grounds;

typedef struct wd_hosted_def {
    const wd_grounds *grounds;
    void *listing;
    wd_wish wish;         /* which it takes over */
    uint64_t lease, node; /* in a cluster: the world's lease, and whom it was given to */

    /* A stored world runs its stored game, and writes nothing until `wd_hosted_proceed`. */
    bool is_stored;
    bool is_latecomer; /* a stored one that opens after the start, and waits for no other */
    bool is_essential; /* it ends, rather than keep trying, if it cannot open at first */
    wd_source source;  /* a fork's, which must last until it has settled or ended */
} wd_hosted_def;

wd_hosted *wd_hosted_create(const wd_hosted_def *def);
void wd_hosted_open(wd_hosted *world, uv_loop_t *loop, wd_mailbox *mailbox);

/* Once it has ended. */
void wd_hosted_destroy(wd_hosted *world);

/* These three are for any thread. The trouble is in words that anyone may read, or NULL. */
const char *wd_hosted_name(const wd_hosted *world);
const wd_game_folder *wd_hosted_game(const wd_hosted *world);
const char *wd_hosted_trouble(const wd_hosted *world, uint64_t now_ns);

/* Advance it when it is due, and then take the ready sessions. Whatever is done to one of its
 * sessions, touch it. */
uint64_t wd_hosted_due_ns(const wd_hosted *world);
void wd_hosted_advance(wd_hosted *world);
wd_session *wd_hosted_take_ready(wd_hosted *world);
void wd_hosted_touch(wd_hosted *world);

/* False with WD_OK if it is about to open. */
bool wd_hosted_admits(const wd_hosted *world, wd_error *error);
wd_session *wd_hosted_open_session(wd_hosted *world, void *user, const wd_credentials *credentials);
void wd_hosted_release_session(wd_hosted *world, wd_session *session);

/* These take a wd_hosted, and are made to be posted. To drop a world, erase it, after which it
 * stands still, and then dismiss it. */
void wd_hosted_proceed(void *world);
void wd_hosted_commit_now(void *context);
void wd_hosted_stop(void *world);
void wd_hosted_leave(void *context); /* stops it, while the daemon goes on */
void wd_hosted_erase(void *world);
void wd_hosted_dismiss(void *context);

/* Takes a wd_trip with mail for its `to`, and ends it. */
void wd_hosted_deliver(void *context);

#endif
