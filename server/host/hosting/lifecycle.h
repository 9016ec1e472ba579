/* The states of a hosted world. The table in lifecycle.c has every legal change.
 *
 * A world is in one state of each of four groups at once. For example, one that is dropped while
 * the daemon stops may be RUNNING, SAVED, STOPPING and ERASING. */
#ifndef HOST_LIFECYCLE_H
#define HOST_LIFECYCLE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Its engine. */
    WD_HOSTED_LOADING = 1 << 0,
    WD_HOSTED_RUNNING = 1 << 1,
    WD_HOSTED_RETIRING = 1 << 2, /* given up, and waiting for its sessions, calls and store job */
    WD_HOSTED_RESTING = 1 << 3,  /* there is none: loading failed, and will be tried again */
    WD_HOSTED_ENDED = 1 << 4,

    /* Its first opening in this run. The daemon's stored worlds write nothing until all have
     * loaded, so that a game that does not fit one of them migrates none. */
    WD_HOSTED_AWAITED = 1 << 5,        /* the others wait for it to load */
    WD_HOSTED_PAUSED = 1 << 6,         /* it has loaded, and waits for the others */
    WD_HOSTED_PAUSED_SKIPPED = 1 << 7, /* it has failed, and waits for the others */
    WD_HOSTED_OPENING = 1 << 8,        /* it may write its first commit */
    WD_HOSTED_SKIPPED = 1 << 9,        /* it has failed, and nobody waits while it tries again */
    WD_HOSTED_SAVED = 1 << 10,         /* a commit of this run is on disk */

    /* Whether it is to save and end. */
    WD_HOSTED_STAYING = 1 << 11,
    WD_HOSTED_LEAVING = 1 << 12,  /* the daemon goes on, so no store thread may be left behind */
    WD_HOSTED_STOPPING = 1 << 13, /* with the daemon */

    /* Whether it is being dropped. */
    WD_HOSTED_KEPT = 1 << 14,
    WD_HOSTED_TO_ERASE = 1 << 15, /* once its store job is done */
    WD_HOSTED_ERASING = 1 << 16,
    WD_HOSTED_ERASED = 1 << 17,
    WD_HOSTED_DISMISSED = 1 << 18, /* the drop has been answered, so its sessions may close */

    WD_HOSTED_ANY_PAUSED = WD_HOSTED_AWAITED | WD_HOSTED_PAUSED | WD_HOSTED_PAUSED_SKIPPED,
    WD_HOSTED_ANY_SKIPPED = WD_HOSTED_PAUSED_SKIPPED | WD_HOSTED_SKIPPED,
    WD_HOSTED_ANY_ERASED = WD_HOSTED_ERASED | WD_HOSTED_DISMISSED,
};

typedef uint32_t wd_hosted_states;

typedef enum wd_hosted_event {
    WD_ON_LOAD,
    WD_ON_LOAD_FAILED,
    WD_ON_ENGINE_STARTED,
    WD_ON_RETIRE,
    WD_ON_ENGINE_REPLACED,
    WD_ON_END,
    WD_ON_WILL_RETRY,
    WD_ON_PROCEED,
    WD_ON_COMMITTED,
    WD_ON_LEAVE,
    WD_ON_STOP,
    WD_ON_DROP,
    WD_ON_ERASE,
    WD_ON_ERASE_FAILED,
    WD_ON_ERASED,
    WD_ON_DISMISS,
} wd_hosted_event;

/* What a world reports to the directory. */
typedef enum wd_milestone {
    WD_NO_MILESTONE,
    WD_LOADED,  /* a stored world is ready to write */
    WD_SETTLED, /* its first commit is on disk, or it has failed and will keep trying */
    WD_ERASED,  /* or, with an error, it could not be */
    WD_ENDED,   /* it was stopped or dropped; with an error, it failed to open or to save */
    WD_STUCK,   /* it ended with a store thread that never came back, and cannot be destroyed */
} wd_milestone;

wd_hosted_states wd_lifecycle_begin(bool is_awaited);

/* Returns the milestone that the change reaches. Aborts if the event is not legal now. */
wd_milestone wd_lifecycle_apply(wd_hosted_states *states, wd_hosted_event event);

#endif
