/* Which worlds this node has, and on which shards. It belongs to the main thread.
 *
 * Whatever names a world goes through here and then into its shard's mailbox, so the order to
 * destroy that world, which takes the same way, comes last. */
#ifndef HOST_DIRECTORY_H
#define HOST_DIRECTORY_H

#include "hosting/shard.h"

typedef struct wd_directory wd_directory;

typedef enum wd_world_entry_state {
    WD_ENTRY_NEW,
    WD_ENTRY_OPEN,
    WD_ENTRY_DROPPING,
    WD_ENTRY_LEAVING, /* for another node */
    WD_ENTRY_GONE,    /* its name is free, though it has not ended yet */
} wd_world_entry_state;

/* The main thread's view of one world. */
typedef struct wd_world_entry {
    wd_directory *directory;
    wd_hosted *world;
    size_t shard;
    bool temporary;
    wd_world_entry_state state;
    wd_host_call *call;             /* that waits for it to be made, or dropped */
    bool is_unloaded, is_unsettled; /* the daemon's start waits for it */
    bool is_postponed;              /* it opens when the directory is unlocked */
    bool in_group;                  /* the participant's to use, while the directory is locked */
    uint64_t lease, node, to_node;  /* in a cluster */
} wd_world_entry;

typedef WD_VECTOR(wd_world_entry *) wd_world_entries;

/* All that it points at must outlive the directory. */
typedef struct wd_directory_def {
    wd_host_context host; /* the directory fills in its functions and workers */
    wd_mailbox *mailbox;  /* the main thread's */
    wd_connection_totals *totals;

    /* The owner's part, on the main thread. `on_ended` may take the entry's call over. */
    wd_host_call_handler *route;
    void (*on_ended)(void *context, wd_world_entry *entry);
    void (*on_stopping)(void *context);
    void *context;
} wd_directory_def;

wd_directory *wd_directory_create(const wd_directory_def *def);
const wd_host_context *wd_directory_host(const wd_directory *directory);
wd_mailbox *wd_directory_mailbox(const wd_directory *directory);

/* ---- Starting and stopping ---- */

/* Starts the shards' threads. */
void wd_directory_start(wd_directory *directory);

/* Without a cluster: begins to open `main` and every stored world. None writes until all have
 * loaded, and if that fails the directory stops by itself. */
bool wd_directory_open_stored(wd_directory *directory, wd_error *error);

/* It is ready once the worlds that it starts with have been added, and have settled. */
void wd_directory_note_all_added(wd_directory *directory);
bool wd_directory_is_ready(const wd_directory *directory);

/* Every world saves and ends. Once there are no entries, the shards can end. */
void wd_directory_stop(wd_directory *directory);
bool wd_directory_is_stopping(const wd_directory *directory);
void wd_directory_end_shards(wd_directory *directory);

/* Whether every world started and was saved; and whether one left a store thread behind. */
bool wd_directory_outcome(const wd_directory *directory, wd_error *error);
bool wd_directory_is_stuck(const wd_directory *directory);
void wd_directory_destroy(wd_directory *directory);

/* Why /healthz should fail, or NULL. */
const char *wd_directory_trouble(const wd_directory *directory);

/* A wd_folder_listener, whose context is the directory. */
void wd_directory_on_store_event(void *directory, const char *world, const char *text,
                                 bool is_lost);

/* ---- Finding worlds. An entry lasts until the loop next reads its mailbox. ---- */

/* In order of name. */
const wd_world_entries *wd_directory_entries(const wd_directory *directory);

/* NULL if no world has the name, or is about to have it. */
wd_world_entry *wd_directory_look_up(const wd_directory *directory, wd_bytes name);

/* The same, but NULL too for a world that is leaving. */
wd_world_entry *wd_directory_hosted_here(const wd_directory *directory, wd_bytes name);
wd_world_entry *wd_directory_entry_of(const wd_directory *directory, const wd_hosted *world);

/* For a client. In a cluster this fails with WD_REDIRECT for a world that is not here. */
wd_hosted *wd_directory_find(const wd_directory *directory, wd_bytes name, wd_error *error);

wd_shard *wd_world_entry_shard(const wd_world_entry *entry);

/* Calls the function with the entry's world, on its shard's thread. */
void wd_world_entry_post(const wd_world_entry *entry, void (*function)(void *world));

/* NULL if it has none. */
const char *wd_world_entry_game(const wd_world_entry *entry);

typedef struct wd_world_row {
    const char *name, *game;
    bool temporary;
    const char *trouble; /* used unless the world is hosted here */
} wd_world_row;

/* A row of `worlds`, leaving `extra_keys` more pairs for the caller to pack. */
void wd_directory_pack_row(const wd_directory *directory, wd_world_row row, size_t extra_keys,
                           wd_buffer *out);

/* ---- Changing which worlds there are ---- */

/* Opens a world on the shard that has fewest. Fills in the definition's `host` and `entry`. */
wd_world_entry *wd_directory_add(wd_directory *directory, wd_hosted_def def);

/* Each takes the call over, unless it returns false, having set the call's error. */
bool wd_directory_make(wd_directory *directory, wd_hosted_def def, wd_admin_args *args,
                       wd_host_call *call);
bool wd_world_entry_drop(wd_world_entry *entry, const char *name, wd_host_call *call);
void wd_world_entry_deliver(wd_world_entry *entry, wd_host_call *call);

/* Gives a call to the owner's `route`. */
void wd_directory_route(wd_directory *directory, wd_host_call *call);

/* It is locked during work on a group of worlds (group/step.h). Unlocking opens the worlds that
 * were added meanwhile, and routes the calls that were postponed. */
void wd_directory_lock(wd_directory *directory);
void wd_directory_unlock(wd_directory *directory);
bool wd_directory_is_locked(const wd_directory *directory);
void wd_directory_postpone(wd_directory *directory, wd_host_call *call);

#endif
