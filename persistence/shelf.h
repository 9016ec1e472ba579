/* A folder's stores, as its threads share them.
 *
 * Each store has a lock, held for one commit or one short read. The shelf's own lock is never held
 * across I/O, nor while waiting for a store's. */
#ifndef PERSISTENCE_SHELF_H
#define PERSISTENCE_SHELF_H

#include <pthread.h>
#include <stdatomic.h>

#include "sqlite_store.h"

#define WD_STORE_SUFFIX ".sqlite"

typedef struct wd_shelf wd_shelf;

typedef struct wd_shelved {
    wd_store base; /* closing it is wd_shelf_put_back, after closing the file */
    wd_shelf *shelf;
    char *name;
    char *path;

    pthread_mutex_t lock;
    wd_sqlite_store sqlite;

    /* Under the shelf's lock. */
    size_t users;
    size_t readers;           /* while there are any, a snapshot deletes nothing */
    uint64_t last_turn;       /* when it last committed; zero while its file is closed */
    uint64_t stored_sequence; /* of its last commit; zero if none is known */
    uint64_t held_sequence;   /* the same when the hold was taken; zero if it is not held */
} wd_shelved;

typedef WD_VECTOR(wd_shelved *) wd_shelved_list;

struct wd_shelf {
    const char *path;
    int descriptor; /* the lock is on the folder itself, so that it leaves no file behind */
    wd_folder_limits limits;
    wd_folder_listener *listener; /* or NULL */
    void *listener_context;

    pthread_mutex_t place_lock; /* held while the folder is looked for, or made again */
    atomic_bool was_made_again; /* since wd_shelf_mend last looked */

    pthread_mutex_t lock;
    wd_shelved_list stores;
    size_t open_count;
    uint64_t turn;
    bool holds_all; /* a hold is being prepared */
    uint64_t hold_lapses_ms;
};

void wd_shelf_init(wd_shelf *shelf, const char *path, wd_folder_limits limits);
void wd_shelf_destroy(wd_shelf *shelf);

wd_shelved *wd_shelf_take(wd_shelf *shelf, const char *name);
void wd_shelf_put_back(wd_shelved *store);

/* Whatever is read between these two stays in the file until the second. */
void wd_shelved_begin_reading(wd_shelved *store);
void wd_shelved_end_reading(wd_shelved *store);

/* As wd_sqlite_visit. Commits wait meanwhile. */
bool wd_shelved_visit(wd_shelved *store, wd_sqlite_visitor *visitor, void *context,
                      wd_error *error);

bool wd_shelved_delete(wd_shelved *store, wd_error *error);
bool wd_shelved_delete_point(wd_shelved *store, const char *label, wd_error *error);

/* As wd_sqlite_store_mend, for each whose file is open, or for all if the folder was deleted. False
 * if the folder itself has moved. */
bool wd_shelf_mend(wd_shelf *shelf);

/* ---- The hold, of which there is one at a time. While it lasts, snapshots delete nothing. ---- */

/* Prepare, list the folder, and then hold: `held` gets each store that has a commit by then. */
void wd_shelf_prepare_hold(wd_shelf *shelf);
bool wd_shelf_hold(wd_shelf *shelf, const wd_store_names *names, wd_shelved_list *held,
                   wd_error *error);

/* Renewing makes it last again, and fails if it has lapsed. */
void wd_shelf_let_hold_lapse(wd_shelf *shelf, uint64_t after_seconds);
bool wd_shelf_renew_hold(wd_shelf *shelf);

/* By the hold, or by a reader. */
bool wd_shelved_is_held(const wd_shelved *store);

/* With the store's lock. Zero says that it was deleted, which ends the hold on it. */
void wd_shelved_note_stored(wd_shelved *store, uint64_t sequence);
uint64_t wd_shelved_held_sequence(const wd_shelved *store);

/* Ends the hold on it, and puts it back. */
void wd_shelved_release(wd_shelved *store);

#endif
