/* A world as the daemon keeps it: a store, and one engine after another.
 *
 *     loading -> running -> retiring -> ended
 *        ^  \                  |
 *        |   `-> resting       |   when a commit fails or stalls, the engine is given up and the
 *        `---------'-----------'   next one serves reads until its first commit goes through
 *
 * It belongs to one loop's thread. */
#ifndef HOST_HOSTED_H
#define HOST_HOSTED_H

#include <uv.h>

#include "engine/engine.h"
#include "persistence/store.h"

typedef struct wd_hosted wd_hosted;

/* Takes the store over, and begins to load it. What `def` points at must outlive it. */
wd_hosted *wd_hosted_open(uv_loop_t *loop, const wd_engine_def *def, wd_store *store);

/* Once it has ended and is not stuck. */
void wd_hosted_destroy(wd_hosted *world);

const char *wd_hosted_name(const wd_hosted *world);

/* Call it after each round of I/O, and then take the ready sessions. Returns when to call again. */
uint64_t wd_hosted_advance(wd_hosted *world);
wd_session *wd_hosted_take_ready(wd_hosted *world);

/* False with WD_OK if it is about to open. */
bool wd_hosted_admits(const wd_hosted *world, wd_error *error);
wd_session *wd_hosted_open_session(wd_hosted *world, void *user, const wd_credentials *credentials);
void wd_hosted_release_session(wd_hosted *world, wd_session *session);

void wd_hosted_reload(wd_hosted *world);
void wd_hosted_stop(wd_hosted *world);

/* Whether this run's first commit is on disk. */
bool wd_hosted_has_started(const wd_hosted *world);

/* Why it is not healthy, in words that anyone may read; or NULL. */
const char *wd_hosted_trouble(const wd_hosted *world);

/* It was stopped, or it failed to start. */
bool wd_hosted_has_ended(const wd_hosted *world);

/* Once it has ended: whether it did so with everything saved. */
bool wd_hosted_outcome(const wd_hosted *world, wd_error *error);

/* Whether it ended with a store thread that never came back. */
bool wd_hosted_is_stuck(const wd_hosted *world);

#endif
