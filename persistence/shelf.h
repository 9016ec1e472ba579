/* A folder's stores, as its threads share them.
 *
 * Each store has a lock, held for one commit or one short read. The shelf's own lock is never held
 * across I/O, nor while waiting for a store's. */
#ifndef PERSISTENCE_SHELF_H
#define PERSISTENCE_SHELF_H

#include <pthread.h>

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
    size_t readers;     /* while there are any, a snapshot deletes nothing */
    uint64_t last_turn; /* when it last committed; zero while its file is closed */
} wd_shelved;

struct wd_shelf {
    const char *path;
    wd_folder_limits limits;

    pthread_mutex_t lock;
    WD_VECTOR(wd_shelved *) stores;
    size_t open_count;
    uint64_t turn;
};

wd_shelf *wd_folder_shelf(wd_folder *folder);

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

#endif
