/* What directory.c, which keeps the list, shares with directory_errands.c and cluster/. */
#ifndef HOST_DIRECTORY_STATE_H
#define HOST_DIRECTORY_STATE_H

#include "hosting/directory.h"

typedef enum wd_listing_state {
    WD_LISTING_NEW,
    WD_LISTING_OPEN,
    WD_LISTING_DROPPING,
    WD_LISTING_LEAVING, /* for another node */
    WD_LISTING_GONE,    /* its name is free, though it has not ended yet */
} wd_listing_state;

typedef struct wd_listing {
    wd_directory *directory;
    wd_hosted *world;
    size_t shard;
    bool temporary;
    wd_listing_state state;
    wd_trip *trip;                  /* that waits for it to be made, or dropped */
    bool is_unloaded, is_unsettled; /* the start waits for it */
    bool in_group;                  /* while there is a participant */
    bool is_postponed;              /* it opens once there is none */
    uint64_t lease, node, to_node;  /* in a cluster */
} wd_listing;

typedef struct wd_shard_place {
    wd_shard *shard;
    size_t world_count;
} wd_shard_place;

struct wd_directory {
    wd_grounds grounds;
    wd_mailbox *mailbox;
    wd_cluster *cluster;                /* or NULL */
    struct wd_coordinator *coordinator; /* the first of a queue, or NULL */
    struct wd_participant *participant; /* NULL unless the node is locked: see group/step.h */
    WD_VECTOR(wd_shard_place) places;
    WD_VECTOR(wd_listing *) listings; /* in order of name */
    size_t unloaded_count, unsettled_count, backup_count;
    bool stopping, stuck;
    wd_error failure; /* the first */
};

/* NULL if no world has the name, or is about to have it. */
wd_listing *wd_directory_look_up(const wd_directory *directory, wd_bytes name);

/* The same, unless it is leaving. */
wd_listing *wd_directory_hosted_here(const wd_directory *directory, wd_bytes name);
wd_listing *wd_directory_listing_of(const wd_directory *directory, const wd_hosted *world);

/* Opens it on the shard that has fewest. Fills in the grounds and the listing. */
wd_listing *wd_directory_add(wd_directory *directory, wd_hosted_def def);

/* Opens the worlds that were added while there was a participant. */
void wd_directory_unlock(wd_directory *directory);

void wd_listing_post(const wd_listing *listing, void (*function)(void *context), void *context);

/* NULL if it has none. */
const char *wd_listing_game(const wd_listing *listing);

/* directory_errands.c. Each takes the trip over, unless it fails with the trip's error. */
void wd_listing_deliver(wd_listing *listing, wd_trip *trip);
bool wd_listing_drop(wd_listing *listing, const char *name, wd_trip *trip);
bool wd_directory_make(wd_directory *directory, wd_hosted_def def, wd_wish *wish, wd_trip *trip);

typedef struct wd_world_row {
    const char *name, *game;
    bool temporary;
    const char *trouble; /* unless it is hosted here */
} wd_world_row;

/* A row of `worlds`, leaving `extra_keys` more pairs for the caller to pack. */
void wd_directory_pack_row(const wd_directory *directory, wd_world_row row, size_t extra_keys,
                           wd_buffer *out);

#endif
