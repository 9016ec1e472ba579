/* Three worlds of one game, whose host upgrades and restores them while mail is slow or lost,
 * commits are slow, and worlds crash, as the seed says. */
#ifndef SIM_UPGRADE_H
#define SIM_UPGRADE_H

#include "engine/group.h"
#include "support/disk.h"
#include "support/random.h"
#include "support/trail.h"

#define MS UINT64_C(1000000)

enum { WORLD_COUNT = 3, PURSES_EACH = 12, LAST_EDITION = 4, MOST_OPERATIONS = 30 };

#define EACH_WORLD(one, self)                                                                      \
    for (world *one = (self)->worlds; one < (self)->worlds + WORLD_COUNT; one++)

typedef struct point {
    char label[16];
    disk disk;
} point;

typedef struct world {
    struct land *land;
    const char *name;
    wd_engine *engine; /* NULL while it is down */
    uint64_t due_ns;   /* to open it, or to finish its commit */
    const wd_commit *commit;
    disk disk;
    WD_VECTOR(point) points;

    const wd_host_request *restoring;
    wd_engine *successor;
    const wd_commit *first; /* the successor's */
} world;

typedef struct parcel {
    world *from, *to;
    const wd_host_request *request; /* NULL once its sender has closed */
    wd_buffer bytes;
    enum { OUTWARD, ACCEPTED, DELIVERED, UNDELIVERED } stage;
    uint64_t due_ns;
} parcel;

/* clang-format off */
#define UPGRADE_EVENTS(X) \
    X(crashes) X(parcels_lost) X(upgrades) X(upgrades_with_mail_in_flight) X(cuts) \
    X(cuts_with_mail_in_flight) X(restores_of_all) X(restores_finished_by_reopening) \
    X(restores_undone_by_reopening) X(restores_of_one) X(restores_refused) X(failures_retried)
/* clang-format on */

typedef struct tally {
#define UPGRADE_COUNTER(name) uint64_t name;
    UPGRADE_EVENTS(UPGRADE_COUNTER)
} tally;

typedef enum decision { UNDECIDED, TO_COMMIT, TO_ABORT } decision;

typedef struct land {
    uint64_t random, now_ns;
    uint64_t crash_odds; /* for each world in a round, or zero once the faults are over */
    unsigned edition;
    decision decisions[MOST_OPERATIONS];
    world worlds[WORLD_COUNT];
    WD_VECTOR(parcel *) parcels;
    tally *tally;
} land;

/* host.c */
void host_round(land *self);
void host_write(world *self, const wd_commit *commit);

/* Fills and starts a successor, or gives NULL. */
wd_engine *host_build_successor(world *self, const char *label, wd_bytes carried_over,
                                wd_error *error);
void host_close(world *self);
void host_free(land *self);

#endif
