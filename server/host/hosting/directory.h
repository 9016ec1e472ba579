/* Which worlds there are, and on which shards. It belongs to the main thread.
 *
 * Whatever names a world goes through here and then into its shard's mailbox, so the order to
 * destroy that world, which takes the same way, comes last. */
#ifndef HOST_DIRECTORY_H
#define HOST_DIRECTORY_H

#include "hosting/shard.h"

typedef struct wd_directory wd_directory;
typedef struct wd_cluster wd_cluster;

/* `mailbox` is the main thread's. All must outlive it. */
wd_directory *wd_directory_create(const wd_config *config, const wd_games *games, wd_depot *depot,
                                  const wd_lease *lease, wd_metrics *metrics, wd_mailbox *mailbox,
                                  wd_crowds *crowds);

/* NULL without a cluster. */
wd_cluster *wd_directory_cluster(const wd_directory *directory);

/* Starts the shards' threads. */
void wd_directory_start(wd_directory *directory);

/* Begins to open `main` and every stored world, or those that a cluster gives it. None writes until
 * all have loaded, and if that fails the directory stops by itself. */
bool wd_directory_open_stored(wd_directory *directory, wd_error *error);
bool wd_directory_is_ready(const wd_directory *directory);

/* Every world saves, and once it is empty the shards can end. */
void wd_directory_stop(wd_directory *directory);
bool wd_directory_is_stopping(const wd_directory *directory);
bool wd_directory_is_empty(const wd_directory *directory);
void wd_directory_end_shards(wd_directory *directory);

/* Whether every world started and was saved; and whether one left a store thread behind. */
bool wd_directory_outcome(const wd_directory *directory, wd_error *error);
bool wd_directory_is_stuck(const wd_directory *directory);
void wd_directory_destroy(wd_directory *directory);

/* The world lasts until the loop next reads its mailbox. In a cluster this fails with
 * WD_REDIRECT for one that is not here, which is then to be located. */
wd_hosted *wd_directory_find(const wd_directory *directory, wd_bytes name, wd_error *error);
wd_shard *wd_directory_shard_of(const wd_directory *directory, const wd_hosted *world);

/* Carries out an errand that involves more than its own world, and ends the trip. */
void wd_directory_serve(wd_directory *directory, wd_trip *trip);

/* Why /healthz should fail, or NULL. */
const char *wd_directory_trouble(const wd_directory *directory);

/* A wd_folder_listener, whose context is the directory. */
void wd_directory_hear_of_store(void *directory, const char *world, const char *text, bool is_lost);

#endif
