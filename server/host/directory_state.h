/* What directory.c, which keeps the list, shares with directory_errands.c. */
#ifndef HOST_DIRECTORY_STATE_H
#define HOST_DIRECTORY_STATE_H

#include "directory.h"

typedef enum wd_listing_state {
    WD_LISTING_NEW,
    WD_LISTING_OPEN,
    WD_LISTING_DROPPING,
    WD_LISTING_GONE, /* its name is free, though it has not ended yet */
} wd_listing_state;

typedef struct wd_listing {
    wd_directory *directory;
    wd_hosted *world;
    size_t shard;
    bool temporary;
    wd_listing_state state;
    wd_trip *trip; /* that waits for it to be made, or dropped */
} wd_listing;

typedef struct wd_shard_place {
    wd_shard *shard;
    size_t world_count;
} wd_shard_place;

struct wd_directory {
    wd_grounds grounds;
    wd_mailbox *mailbox;
    WD_VECTOR(wd_shard_place) places;
    WD_VECTOR(wd_listing *) listings; /* in order of name */
    size_t unloaded_count, unsettled_count, backup_count;
    bool stopping, stuck;
    wd_error failure; /* the first */
};

/* NULL if no world has the name, or is about to have it. */
wd_listing *wd_directory_look_up(const wd_directory *directory, wd_bytes name);

/* Opens it on the shard that has fewest. Fills in the grounds and the listing. */
wd_listing *wd_directory_add(wd_directory *directory, wd_hosted_def def);

void wd_listing_post(const wd_listing *listing, void (*function)(void *context), void *context);

#endif
