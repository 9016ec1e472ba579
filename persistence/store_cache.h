/* The stores of a folder that are in use, which its threads share. Beyond a limit, the files of
 * those that have been idle longest are closed.
 *
 * Each store has a lock, held for one commit or one short read. The cache's own lock is never held
 * across I/O, nor while waiting for a store's. */
#ifndef PERSISTENCE_STORE_CACHE_H
#define PERSISTENCE_STORE_CACHE_H

#include "sqlite_store.h"

typedef struct wd_store_cache wd_store_cache;

typedef struct wd_cached_store wd_cached_store;
typedef WD_VECTOR(wd_cached_store *) wd_cached_stores;

/* Takes over `descriptor`, which is the folder's and holds its lock. `path` must outlive it. */
wd_store_cache *wd_store_cache_create(const char *path, int descriptor, wd_folder_limits limits);
void wd_store_cache_destroy(wd_store_cache *cache);

/* Before any store is used. */
void wd_store_cache_set_listener(wd_store_cache *cache, wd_folder_listener *listener,
                                 void *context);

/* A store stays in the cache from when it is taken until it is put back. */
wd_cached_store *wd_store_cache_take(wd_store_cache *cache, const char *name);
void wd_store_cache_put_back(wd_cached_store *store);

/* Closing this puts the store back. */
wd_store *wd_cached_store_interface(wd_cached_store *store);
const char *wd_cached_store_name(const wd_cached_store *store);
const char *wd_cached_store_path(const wd_cached_store *store);

/* Whatever is read between these two stays in the file until the second. */
void wd_cached_store_begin_reading(wd_cached_store *store);
void wd_cached_store_end_reading(wd_cached_store *store);

/* As wd_sqlite_visit. Commits wait meanwhile. */
bool wd_cached_store_visit(wd_cached_store *store, wd_sqlite_visitor *visitor, void *context,
                           wd_error *error);

bool wd_cached_store_delete(wd_cached_store *store, wd_error *error);
bool wd_cached_store_delete_point(wd_cached_store *store, const char *label, wd_error *error);

/* As wd_sqlite_store_mend, for each whose file is open, or for all if the folder was deleted. False
 * if the folder itself has moved. */
bool wd_store_cache_mend(wd_store_cache *cache);

/* ---- A backup's hold, one at a time. While it lasts, snapshots delete nothing. ---- */

/* Prepare, list the folder, and then hold: `held` gets each store that has a commit by then. */
void wd_store_cache_prepare_hold(wd_store_cache *cache);
bool wd_store_cache_hold(wd_store_cache *cache, const wd_store_names *names, wd_cached_stores *held,
                         wd_error *error);

/* Renewing makes it last again, and fails if it has lapsed. */
void wd_store_cache_let_hold_lapse(wd_store_cache *cache, uint64_t after_seconds);
bool wd_store_cache_renew_hold(wd_store_cache *cache);

/* Its last commit when the hold was taken, or zero if it has been deleted since. */
uint64_t wd_cached_store_held_sequence(const wd_cached_store *store);

/* Ends the hold on it, and puts it back. */
void wd_cached_store_release(wd_cached_store *store);

#endif
