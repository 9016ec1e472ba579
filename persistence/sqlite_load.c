#include "sqlite_load.h"

#include <errno.h>

#include <sys/stat.h>

#include "files.h"
#include "sqlite_log.h"

/* An ordinary connection, even a read-only one, makes or rewrites the files beside a database. With
 * no log beside it the file can be read as immutable. With one, "exclusive" keeps the log's index
 * in memory rather than in a file, and unix-none spares us the lock that this would take. */
static bool open_without_trace(wd_sqlite *file, wd_sqlite_rigour rigour, wd_error *error) {
    wd_buffer uri = {0};
    wd_buffer_printf(&uri, "file:");
    for (const char *at = file->path; *at; at++) {
        wd_buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    }
    wd_buffer_printf(&uri, "?%s", wd_sqlite_has_log(file->path) ? "vfs=unix-none" : "immutable=1");
    bool opened =
        wd_sqlite_open(file, (char *)uri.data, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error) &&
        /* Without this, SQLite reads no page at all of a file that was cut. */
        sqlite3_db_config(file->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, rigour == WD_SQLITE_AS_IT_IS,
                          NULL) == SQLITE_OK &&
        wd_sqlite_run(file, "PRAGMA locking_mode = EXCLUSIVE", error);
    wd_buffer_free(&uri);
    return opened;
}

bool wd_sqlite_check_absence(const char *path, wd_error *error) {
    static const char *const traces[] = {"-wal", "-shm", WD_RESCUE_SUFFIX};
    for (size_t i = 0; i < WD_COUNT(traces); i++) {
        if (wd_file_exists(path, traces[i]) && !wd_file_exists(path, WD_DRAFT_SUFFIX)) {
            return wd_fail(error, WD_STORAGE_ERROR,
                           "%s is missing, though its %s file is there: put it back, or delete "
                           "what is left of that world",
                           path, traces[i]);
        }
    }
    return true;
}

bool wd_sqlite_visit(const char *path, wd_sqlite_rigour rigour, wd_sqlite_visitor *visitor,
                     void *context, wd_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        /* A link to a file that is not there is a disk that is not mounted, not a new world. */
        return errno == ENOENT && lstat(path, &status) != 0
                   ? wd_sqlite_check_absence(path, error)
                   : wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", path, strerror(errno));
    }
    /* SQLite would take a file of one byte or none for a new database, and delete its log. */
    if (!S_ISREG(status.st_mode) || status.st_size <= 1) {
        return wd_sqlite_damaged(path, "it is empty, or not a file", error);
    }
    if (rigour == WD_SQLITE_WHOLE && !wd_sqlite_check_log(path, error)) {
        return false;
    }
    wd_sqlite file = {.path = path};
    /* Each page is read once, and a few that are reused stay in the processor's cache. */
    bool visited =
        open_without_trace(&file, rigour, error) && wd_sqlite_check_format(&file, error) &&
        wd_sqlite_run(&file, "PRAGMA cache_size = 4", error) && visitor(&file, context, error);
    sqlite3_close(file.db);
    return visited;
}

static bool next_row(const wd_sqlite *file, sqlite3_stmt *rows, wd_sqlite_cursor *cursor,
                     wd_stored_row *row, wd_error *error) {
    int status = sqlite3_step(rows);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        return wd_sqlite_fail(file, error);
    }
    if (status == SQLITE_DONE || (uint64_t)sqlite3_column_int64(rows, 0) != cursor->next_id) {
        return wd_row_damaged(file->path, cursor->next_id, "is missing", error);
    }
    row->id = cursor->next_id;
    row->part_count = (uint64_t)sqlite3_column_int64(rows, 1);
    row->tick = (uint64_t)sqlite3_column_int64(rows, 2);
    row->data.data = sqlite3_column_blob(rows, 4);
    if (!row->data.data && sqlite3_errcode(file->db) == SQLITE_NOMEM) {
        return wd_sqlite_fail(file, error);
    }
    row->data.size = (size_t)sqlite3_column_bytes(rows, 4);
    if (wd_row_checksum(row) != (uint64_t)sqlite3_column_int64(rows, 3)) {
        return wd_row_damaged(file->path, row->id, "fails its checksum", error);
    }
    cursor->next_id = wd_row_next_id(row);
    return true;
}

bool wd_sqlite_read(const wd_sqlite *file, wd_sqlite_cursor *cursor, size_t most_bytes,
                    wd_row_reader *reader, void *context, wd_error *error) {
    sqlite3_stmt *rows;
    if (!wd_sqlite_prepare(
            file,
            "SELECT id, part_count, tick, checksum, data FROM parts WHERE id >= ? ORDER BY id",
            &rows, error)) {
        return false;
    }
    sqlite3_bind_int64(rows, 1, (int64_t)cursor->next_id);
    bool read = true;
    for (size_t bytes = 0; read && bytes < most_bytes && !wd_sqlite_at_end(cursor);) {
        wd_stored_row row = {0};
        read = next_row(file, rows, cursor, &row, error) && reader(context, &row, error);
        bytes += sizeof row + row.data.size;
    }
    sqlite3_finalize(rows);
    return read;
}

bool wd_sqlite_read_parts(const wd_sqlite *file, wd_sqlite_cursor run, wd_store_reader *reader,
                          void *context, wd_error *error) {
    wd_part_reader to = {file->path, reader, context};
    return wd_sqlite_read(file, &run, SIZE_MAX, wd_row_pass_on, &to, error);
}

bool wd_sqlite_present(const wd_sqlite *file, wd_sqlite_cursor *run, wd_error *error) {
    uint64_t snapshot = 0, last_id = 0;
    if (!wd_sqlite_number(file, "SELECT max(sequence) FROM snapshots", &snapshot, error) ||
        !wd_sqlite_number(file, "SELECT max(id) FROM parts", &last_id, error)) {
        return false;
    }
    uint64_t first = WD_MAX(snapshot, 1);
    *run = wd_sqlite_run_of(first, WD_MAX(first, last_id / WD_MOST_PARTS));
    return true;
}
