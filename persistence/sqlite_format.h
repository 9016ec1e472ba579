/* What reading and writing a store's file share. docs/storage.md describes the format. */
#ifndef PERSISTENCE_SQLITE_FORMAT_H
#define PERSISTENCE_SQLITE_FORMAT_H

#include <sqlite3.h>

#include "row.h"

enum {
    WD_SQLITE_APPLICATION_ID = 0x57524c44, /* "WRLD" */
    WD_SQLITE_PAGE_BYTES = 65536,

    /* How long to wait for an outside tool, such as the sqlite3 shell, that has locked the file. */
    WD_SQLITE_BUSY_WAIT_MS = 2000,
};

/* A new store's file has this name until it is whole, and a dropped one's until its log is gone. */
#define WD_DRAFT_SUFFIX ".new"

/* The same for a file that takes the place of one that was lost. */
#define WD_RESCUE_SUFFIX ".rescue"

#define WD_SQLITE_ALL_COMMITS ((uint64_t)INT64_MAX)

typedef struct wd_sqlite {
    const char *path; /* as messages name it */
    sqlite3 *db;
    uint64_t version; /* of its format, once it is made or checked */
} wd_sqlite;

/* Opens a new file with empty tables, which has no journal and is never synced. */
bool wd_sqlite_create(wd_sqlite *file, const char *path, uint32_t version, wd_error *error);

/* Last, for a new file: doing it later would have to wait for other programs' reads. */
bool wd_sqlite_switch_to_log(const wd_sqlite *file, wd_error *error);
bool wd_sqlite_set_version(const wd_sqlite *file, uint32_t version, wd_error *error);

bool wd_sqlite_prepare_insert(const wd_sqlite *file, sqlite3_stmt **insert, wd_error *error);
bool wd_sqlite_insert(const wd_sqlite *file, sqlite3_stmt *insert, const wd_stored_row *row,
                      wd_error *error);

/* Refuses another program's database, and a newer format. */
bool wd_sqlite_check_format(wd_sqlite *file, wd_error *error);

/* Opens `name` as `file->db`, which must be closed even if this fails. */
bool wd_sqlite_open(wd_sqlite *file, const char *name, int flags, wd_error *error);
bool wd_sqlite_open_to_write(wd_sqlite *file, const char *path, int flags, wd_error *error);
bool wd_sqlite_run(const wd_sqlite *file, const char *sql, wd_error *error);
bool wd_sqlite_prepare(const wd_sqlite *file, const char *sql, sqlite3_stmt **statement,
                       wd_error *error);

/* The file below the database. Closing any other descriptor of it would drop SQLite's locks. */
sqlite3_file *wd_sqlite_bytes(const wd_sqlite *file);

/* The first column of the first row; NULL counts as zero. */
bool wd_sqlite_number(const wd_sqlite *file, const char *sql, uint64_t *number, wd_error *error);

/* SQLite's own check of the file's structure, which reads all of it. */
bool wd_sqlite_check_structure(const wd_sqlite *file, wd_error *error);

/* Fails with the database's last error. */
bool wd_sqlite_fail(const wd_sqlite *file, wd_error *error);
bool wd_sqlite_damaged(const char *path, const char *how, wd_error *error);

#endif
