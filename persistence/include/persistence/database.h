/* A PostgreSQL database as a backend that several processes share. registry.h says who may write
 * what.
 *
 * No message of this library holds the URL, or any part of its password. */
#ifndef PERSISTENCE_DATABASE_H
#define PERSISTENCE_DATABASE_H

#include "persistence/folder.h"

typedef struct wd_database wd_database;

typedef struct wd_database_def {
    const char *url;
    const char *user_of_it;  /* for pg_stat_activity: a node's address, or a program's name */
    wd_folder_limits limits; /* all but open_stores */
    size_t connections;      /* for its stores together. A backup and each registry take one more */
    bool must_exist;         /* it is only read: its tables are neither made nor upgraded */

    /* A connection that says nothing for `silence_ms` is given up, and a call goes on with new ones
     * for `patience_ms`, or until `may_wait`, which any thread may call, says no. */
    uint64_t silence_ms, patience_ms;
    bool (*may_wait)(void *context);
    void *context;
} wd_database_def;

/* Connects, once. Makes or upgrades the tables, and refuses those of a newer format. */
wd_database *wd_database_open(const wd_database_def *def, wd_error *error);

/* Closing this closes the database, so close its registries first. */
wd_backend *wd_database_backend(wd_database *database);

/* Changes when this process first reaches a promoted standby. Any thread may call it. */
uint64_t wd_database_timeline(const wd_database *database);

/* Such as "the database game at db.example:5432". */
const char *wd_database_name(const wd_database *database);

/* Adds the stores of a backup's pages: all of them, or none. */
typedef struct wd_upload wd_upload;

/* `game_of` gives the game that a store's holder must have, or NULL. */
wd_upload *wd_upload_begin(wd_database *database,
                           const char *(*game_of)(void *context, const char *store), void *context,
                           wd_error *error);

/* Fails with WD_CONFLICT at a store that is there already. */
bool wd_upload_write(wd_upload *upload, wd_bytes page, wd_error *error);
bool wd_upload_finish(wd_upload *upload, wd_error *error);
void wd_upload_close(wd_upload *upload);

#endif
