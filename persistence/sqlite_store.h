/* One store's file, for one thread at a time. The caller sees to it that nobody else writes it. */
#ifndef PERSISTENCE_SQLITE_STORE_H
#define PERSISTENCE_SQLITE_STORE_H

#include "persistence/folder.h"
#include "sqlite_load.h"

/* It begins as zeros and `file.path`. */
typedef struct wd_sqlite_store {
    wd_sqlite file; /* not open until a commit needs it */
    sqlite3_stmt *insert_part;
    uint64_t last_sequence; /* known while the file is open */
} wd_sqlite_store;

/* As wd_store_write. A snapshot deletes nothing if `limits` is NULL. */
bool wd_sqlite_store_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                            const wd_folder_limits *limits, wd_error *error);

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
