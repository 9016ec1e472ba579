/* One store's file, for one thread at a time. The caller sees to it that nobody else writes it. */
#ifndef PERSISTENCE_SQLITE_STORE_H
#define PERSISTENCE_SQLITE_STORE_H

#include "persistence/folder.h"
#include "sqlite_files.h"
#include "sqlite_load.h"

/* It begins as zeros and `file.path`. */
typedef struct wd_sqlite_store {
    wd_sqlite file; /* not open until a commit needs it */
    sqlite3_stmt *insert_part;
    uint64_t last_sequence; /* known while the file is open */
    bool is_copy;           /* as the last load found it */

    /* Once it has committed, until a failure or a load: what it left on the disk. */
    bool has_committed;
    uint64_t last_checksum;
    wd_sqlite_files files;
    bool is_lost; /* that is gone, so only a snapshot can follow */

    bool ran_out_of_space; /* since the last snapshot that fitted */
    bool was_tidied, is_shrinking;
    const char *news; /* for the log. Whoever takes it sets it to NULL */
} wd_sqlite_store;

/* As wd_store_write. A snapshot deletes nothing if `limits` is NULL. */
bool wd_sqlite_store_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                            const wd_folder_limits *limits, wd_error *error);

/* Saves again what a file that was moved, deleted or replaced held, if it can. */
void wd_sqlite_store_mend(wd_sqlite_store *store);

/* A commit has not fitted, or the disk has less room than two more such files take. */
bool wd_sqlite_store_is_short_of_space(const wd_sqlite_store *store);

/* As wd_backend_delete_point. While the store is held the point only loses its label. */
bool wd_sqlite_store_delete_point(wd_sqlite_store *store, const char *label, bool is_held,
                                  wd_error *error);

/* As wd_store_load. */
bool wd_sqlite_store_load(wd_sqlite_store *store, wd_store_reader *reader, void *context,
                          uint64_t *last_sequence, wd_error *error);

/* As wd_sqlite_visit, whether or not the file is open. */
bool wd_sqlite_store_visit(wd_sqlite_store *store, wd_sqlite_visitor *visitor, void *context,
                           wd_error *error);

/* Closes the file until the next commit. */
void wd_sqlite_store_rest(wd_sqlite_store *store);

bool wd_sqlite_store_delete(wd_sqlite_store *store, wd_error *error);

#endif
