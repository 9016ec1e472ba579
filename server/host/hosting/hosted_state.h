/* What hosted.c, which is a world's life, shares with hosted_calls.c, errands.c and succession.c.
 */
#ifndef HOST_HOSTED_STATE_H
#define HOST_HOSTED_STATE_H

#include <stdatomic.h>

#include "hosting/hosted.h"

typedef enum wd_hosted_state {
    WD_HOSTED_LOADING,
    WD_HOSTED_RUNNING,
    WD_HOSTED_RETIRING,
    WD_HOSTED_RESTING,
    WD_HOSTED_ENDED
} wd_hosted_state;

typedef enum wd_erasure {
    WD_KEPT,
    WD_TO_ERASE,
    WD_ERASING,
    WD_WAS_ERASED,
    WD_DISMISSED
} wd_erasure;

typedef enum wd_written { WD_WROTE_NOTHING, WD_WROTE_PRESENT, WD_WROTE_BOTH } wd_written;

/* A `restore` or an `import`, from its errand until the new engine takes over. */
typedef struct wd_succession {
    const wd_host_request *errand; /* NULL once it is finished */
    wd_wish wish;
    wd_engine *heir;
    const wd_commit *first; /* the heir's */
    wd_written written;     /* or being written */
    wd_game_files *files;   /* the heir's version of the game, unless it is the world's */
    bool in_group;
    bool is_asking, has_answer; /* of the other worlds, about a point of format 1 */
    wd_error answer;
    wd_error *verdict; /* where a group's step learns of a failure, or NULL */
} wd_succession;

struct wd_hosted {
    uint64_t due_ns;
    wd_hosted_def def;
    wd_mailbox *mailbox;
    wd_store_job job;
    wd_world_metrics *metrics; /* until it has ended */
    wd_engine *engine;
    const wd_commit *commit; /* taken from the engine, and not done */
    size_t session_count, trip_count;
    size_t mail_trip_count;          /* of those trips */
    uint64_t engine_number;          /* how many engines came before this one */
    WD_VECTOR(wd_trip *) early_mail; /* that came while it was loading */
    wd_succession succession;
    struct wd_member_step *step; /* of its group, in progress */
    wd_game_files *files;        /* the version of its game that it runs */
    wd_game_files *trial_files;  /* what it loads instead, for the length of one call */
    bool is_unfit;               /* its version refused to open it */

    wd_hosted_state state;
    wd_erasure erasure;
    bool held_back, told_loaded, told_settled;
    bool started; /* a commit of this run is on disk */
    bool stopping;
    bool is_outlived;  /* it is stopping and the daemon is not, so it may not be left stuck */
    wd_error failure;  /* the last one, until it is over */
    uint64_t retry_ns; /* when to load, or to write `commit`, again */
    uint64_t retired_ns;
    uint64_t timeline; /* of a cluster's database, when the engine was loaded */

    _Atomic(const wd_game_folder *) game;
    atomic_bool degraded;        /* the store failed, and no commit has succeeded since */
    _Atomic uint64_t overdue_ns; /* when the commit in flight will be late */
};

/* hosted.c */
bool wd_hosted_holds_lease(const wd_hosted *world);
wd_engine_def wd_hosted_engine_def(wd_hosted *world);
void wd_hosted_adopt_files(wd_hosted *world, wd_game_files *files);
void wd_hosted_write(wd_hosted *world, const wd_commit *commit, const wd_commit *next);
void wd_hosted_abandon(wd_hosted *world, const wd_error *error);
void wd_hosted_retire(wd_hosted *world);

/* errands.c */
void wd_errands_take(wd_hosted *world);
void wd_errands_settle_mail(wd_hosted *world);

/* succession.c */
void wd_succession_begin(wd_hosted *world, const wd_host_request *errand, wd_game_files *files,
                         wd_error *verdict);
void wd_succession_go_on(wd_hosted *world);
void wd_succession_take_answer(wd_hosted *world);

/* For one that was begun with a verdict, and so is a group's, while its store is idle. */
void wd_succession_write_next(wd_hosted *world, wd_error *verdict);
void wd_succession_conclude(wd_hosted *world);

/* Gives the heir if it is to take over. */
wd_engine *wd_succession_end(wd_hosted *world);

#endif
