#include "sqlite_format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "files.h"

bool wd_sqlite_set_version(const wd_sqlite *file, uint32_t version, wd_error *error) {
    char marks[96];
    (void)snprintf(marks, sizeof marks, "PRAGMA application_id = %d; PRAGMA user_version = %u",
                   WD_SQLITE_APPLICATION_ID, version);
    return wd_sqlite_run(file, marks, error);
}

/* A journal entry touches one table and no index, so a small one costs a single page. */
bool wd_sqlite_create(wd_sqlite *file, const char *path, uint32_t version, wd_error *error) {
    _Static_assert(WD_SQLITE_PAGE_BYTES == 65536, "as the statement below says");
    file->version = version;
    return wd_sqlite_open_to_write(file, path, SQLITE_OPEN_CREATE, error) &&
           wd_sqlite_run(file,
                         "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                         "PRAGMA page_size = 65536; PRAGMA auto_vacuum = INCREMENTAL;"
                         "CREATE TABLE parts (id INTEGER PRIMARY KEY, part_count INTEGER NOT NULL,"
                         " tick INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL);"
                         "CREATE TABLE snapshots (sequence INTEGER PRIMARY KEY,"
                         " tick INTEGER NOT NULL, unix_seconds INTEGER NOT NULL,"
                         " bytes INTEGER NOT NULL, label TEXT)",
                         error) &&
           wd_sqlite_set_version(file, version, error);
}

/* A rollback journal that a crash left would make the file unreadable to wd_sqlite_visit. None is
 * needed, since all that changes lies in the first sector. */
bool wd_sqlite_switch_to_log(const wd_sqlite *file, wd_error *error) {
    uint64_t has_log = 0;
    return wd_sqlite_number(file, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &has_log,
                            error) &&
           (has_log ||
            wd_sqlite_run(file, "PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL", error));
}

bool wd_sqlite_prepare_insert(const wd_sqlite *file, sqlite3_stmt **insert, wd_error *error) {
    /* Debian builds SQLite to overwrite what it deletes, which would double a snapshot's cost. */
    return wd_sqlite_run(file, "PRAGMA secure_delete = OFF; PRAGMA cache_size = 16", error) &&
           wd_sqlite_prepare(file, "INSERT INTO parts VALUES (?, ?, ?, ?, ?)", insert, error);
}

bool wd_sqlite_insert(const wd_sqlite *file, sqlite3_stmt *insert, const wd_stored_row *row,
                      wd_error *error) {
    sqlite3_bind_int64(insert, 1, (int64_t)row->id);
    sqlite3_bind_int64(insert, 2, (int64_t)row->part_count);
    sqlite3_bind_int64(insert, 3, (int64_t)row->tick);
    sqlite3_bind_int64(insert, 4, (int64_t)wd_row_checksum(row));
    /* SQLite would take no pointer for NULL. */
    const void *data = row->data.size ? row->data.data : "";
    if (sqlite3_bind_blob64(insert, 5, data, row->data.size, SQLITE_STATIC) ||
        sqlite3_step(insert) != SQLITE_DONE) {
        return wd_sqlite_fail(file, error);
    }
    sqlite3_reset(insert);
    return true;
}

bool wd_sqlite_check_format(wd_sqlite *file, wd_error *error) {
    uint64_t application = 0, version = 0;
    if (!wd_sqlite_number(file, "PRAGMA application_id", &application, error) ||
        !wd_sqlite_number(file, "PRAGMA user_version", &version, error)) {
        return false;
    }
    if (application != WD_SQLITE_APPLICATION_ID) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "%s is not a worldd file: it is another program's SQLite database",
                       file->path);
    }
    if (version > WD_FORMAT_VERSION) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "%s has format version %" PRIu64 ", which is newer than this worldd's "
                       "version %d: upgrade worldd",
                       file->path, version, WD_FORMAT_VERSION);
    }
    file->version = version;
    return version > 0 || wd_sqlite_damaged(file->path, "it states no format version", error);
}

bool wd_sqlite_open(wd_sqlite *file, const char *name, int flags, wd_error *error) {
    errno = 0;
    if (sqlite3_open_v2(name, &file->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        return wd_sqlite_fail(file, error);
    }
    /* Closing must write nothing, unless all has gone well and the caller says so. */
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return true;
}

/* Debian's SQLite reads any name that begins with "file:" as a URI. */
bool wd_sqlite_open_to_write(wd_sqlite *file, const char *path, int flags, wd_error *error) {
    char *name = wd_file_name(path[0] == '/' ? "" : "./", path);
    bool opened = wd_sqlite_open(file, name, SQLITE_OPEN_READWRITE | flags, error);
    free(name);
    return opened;
}

bool wd_sqlite_run(const wd_sqlite *file, const char *sql, wd_error *error) {
    return sqlite3_exec(file->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           wd_sqlite_fail(file, error);
}

bool wd_sqlite_prepare(const wd_sqlite *file, const char *sql, sqlite3_stmt **statement,
                       wd_error *error) {
    return sqlite3_prepare_v2(file->db, sql, -1, statement, NULL) == SQLITE_OK ||
           wd_sqlite_fail(file, error);
}

sqlite3_file *wd_sqlite_bytes(const wd_sqlite *file) {
    sqlite3_file *bytes = NULL;
    sqlite3_file_control(file->db, NULL, SQLITE_FCNTL_FILE_POINTER, (void *)&bytes);
    return bytes;
}

bool wd_sqlite_number(const wd_sqlite *file, const char *sql, uint64_t *number, wd_error *error) {
    sqlite3_stmt *statement;
    if (!wd_sqlite_prepare(file, sql, &statement, error)) {
        return false;
    }
    bool found = sqlite3_step(statement) == SQLITE_ROW || wd_sqlite_fail(file, error);
    *number = found ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return found;
}

/* SQLite reports a page that it could not read, or had no memory for, as a malformed one. */
static bool blame_disk_or_file(const wd_sqlite *file, const char *how, wd_error *error) {
    int cause = errno;
    errno = 0;
    return cause == EIO || cause == ENOMEM
               ? wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", file->path, strerror(cause))
               : wd_sqlite_damaged(file->path, how, error);
}

/* SQLite's check passes over this byte of the header, and only a write would fail. */
static bool check_write_version(const wd_sqlite *file, wd_error *error) {
    enum { OFFSET = 18, NEWEST = 2 };
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    uint8_t version = 0;
    return (bytes->pMethods->xRead(bytes, &version, 1, OFFSET) == SQLITE_OK && version <= NEWEST) ||
           blame_disk_or_file(file, "its header forbids writing", error);
}

bool wd_sqlite_check_structure(const wd_sqlite *file, wd_error *error) {
    sqlite3_stmt *check;
    if (!wd_sqlite_prepare(file, "PRAGMA integrity_check(1)", &check, error)) {
        return false;
    }
    const char *verdict =
        sqlite3_step(check) == SQLITE_ROW ? (const char *)sqlite3_column_text(check, 0) : NULL;
    /* A first line only names the database. */
    const char *last_line = verdict ? strrchr(verdict, '\n') : NULL;
    bool sound = verdict ? strcmp(verdict, "ok") == 0 ||
                               blame_disk_or_file(file, last_line ? last_line + 1 : verdict, error)
                         : wd_sqlite_fail(file, error);
    sqlite3_finalize(check);
    return sound && check_write_version(file, error);
}

bool wd_sqlite_fail(const wd_sqlite *file, wd_error *error) {
    int code = sqlite3_errcode(file->db) & 0xff;
    const char *words = code == SQLITE_NOMEM ? "out of memory" : sqlite3_errmsg(file->db);
    /* Our statements are fixed, so a plain error is a table or column that is not there. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
        return blame_disk_or_file(file, words, error);
    }
    int cause = sqlite3_system_errno(file->db);
    words = code == SQLITE_IOERR && cause == ENOSPC ? sqlite3_errstr(SQLITE_FULL) : words;
    /* Having failed to make a file, SQLite tries to read it, and keeps only the second error. */
    if (code == SQLITE_CANTOPEN && cause == ENOENT) {
        return wd_fail(error, WD_STORAGE_ERROR,
                       "%s: it is missing, or a file cannot be made there, as on a full disk",
                       file->path);
    }
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
        return wd_fail(error, WD_STORAGE_ERROR, "%s: %s (%s)", file->path, words, strerror(cause));
    }
    return wd_fail(error, WD_STORAGE_ERROR, "%s: %s", file->path, words);
}

bool wd_sqlite_damaged(const char *path, const char *how, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "%s is damaged: %s", path, how);
}
