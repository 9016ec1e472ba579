/* A data folder, held by one process at a time, with a SQLite file for each store.
 *
 * Any thread may call these, several at once, and each may block. Names are the caller's to check:
 * they become file names as they are. */
#ifndef PERSISTENCE_FOLDER_H
#define PERSISTENCE_FOLDER_H

#include "persistence/backend.h"

typedef struct wd_folder wd_folder;

typedef struct wd_folder_limits {
    /* A store's snapshots without a label. The newest stays whatever its size. */
    uint64_t automatic_points;
    uint64_t history_bytes;

    /* Beyond so many, the stores that have gone longest without a commit close their files. */
    uint64_t open_stores;

    /* A backup ends if its next page is not asked for in this time. */
    uint64_t backup_idle_seconds;
} wd_folder_limits;

enum { WD_DESCRIPTORS_PER_STORE = 3 };

/* Makes it, and its parents, if need be. Fails if another process holds it. */
wd_folder *wd_folder_open(const char *path, wd_folder_limits limits, wd_error *error);

/* Close its stores first. Folders that opening made are removed again if they are still empty. */
void wd_folder_close(wd_folder *folder);

/* Fails, by name, if the folder shows that a store's file is missing. `first` is the store that is
 * made before any other. Changes nothing. */
bool wd_folder_check_complete(wd_folder *folder, const char *first, wd_error *error);

/* Hears, on any thread, what was done about a file that was taken away or about a full disk. A
 * store that `is_lost` has nothing on disk until its next commit. */
typedef void wd_folder_listener(void *context, const char *store, const char *news, bool is_lost);

/* Between these two, open files that are taken away are noticed within a second, even with no
 * commit. Stop before closing the folder. */
void wd_folder_watch(wd_folder *folder, wd_folder_listener *listener, void *context);
void wd_folder_stop_watching(wd_folder *folder);

/* The same folder, as the daemon uses it. Closing either closes both. */
wd_backend *wd_folder_backend(wd_folder *folder);

/* The store in NAME.sqlite. That file appears, whole, with the first commit. Does not block. */
wd_store *wd_folder_store(wd_folder *folder, const char *name);

/* The stores that have a file, or should have, in order of name. Free the names even after a
 * failure. */
bool wd_folder_list(const wd_folder *folder, wd_store_names *names, wd_error *error);

/* Deletes a store for good, if there is one. No commit to it may be in flight, or follow. */
bool wd_folder_drop(wd_folder *folder, const char *name, wd_error *error);

/* Writes a small file that only its owner can read: durably, and whole or not at all. A backup
 * has it too if its name ends in ".secret". */
bool wd_folder_write_secret(const wd_folder *folder, const char *name, wd_bytes secret,
                            wd_error *error);

#endif
