#include "sqlite_load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_format.h"

typedef struct loader {
    wd_sqlite file;
    wd_store_reader *reader;
    void *context;
    uint64_t next_id;
} loader;

/* An ordinary connection, even a read-only one, makes or rewrites the files beside a database. With
 * no log beside it the file can be read as immutable. With one, "exclusive" keeps the log's index
 * in memory rather than in a file, and unix-none spares us the lock that this would take. */
static bool open_without_trace(wd_sqlite *file, wd_error *error) {
    wd_buffer uri = {0};
    wd_buffer_printf(&uri, "file:");
    for (const char *at = file->path; *at; at++) {
        wd_buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    }
    char *real_path = realpath(file->path, NULL);
    char *log = wd_file_name(real_path ? real_path : file->path, "-wal");
    wd_buffer_printf(&uri, "?%s", access(log, F_OK) == 0 ? "vfs=unix-none" : "immutable=1");
    bool opened =
        wd_sqlite_open(file, (char *)uri.data, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error) &&
        wd_sqlite_run(file, "PRAGMA locking_mode = EXCLUSIVE", error);
    free(log);
    free(real_path);
    wd_buffer_free(&uri);
    return opened;
}

static bool bad_part(const loader *load, const char *fault, wd_error *error) {
    char how[128];
    (void)snprintf(how, sizeof how, "part %" PRIu64 " of commit %" PRIu64 " %s",
                   load->next_id % WD_SQLITE_MOST_PARTS, load->next_id / WD_SQLITE_MOST_PARTS,
                   fault);
    return wd_sqlite_damaged(load->file.path, how, error);
}

static bool read_row(loader *load, sqlite3_stmt *rows, wd_error *error) {
    wd_sqlite_row row = {
        .id = (uint64_t)sqlite3_column_int64(rows, 0),
        .part_count = (uint64_t)sqlite3_column_int64(rows, 1),
        .tick = (uint64_t)sqlite3_column_int64(rows, 2),
        .data.data = sqlite3_column_blob(rows, 4),
    };
    row.data.size = (size_t)sqlite3_column_bytes(rows, 4);
    if (row.id != load->next_id) {
        return bad_part(load, "is missing", error);
    }
    if (wd_sqlite_checksum(&row) != (uint64_t)sqlite3_column_int64(rows, 3)) {
        return bad_part(load, "fails its checksum", error);
    }
    wd_error refusal = {0};
    if (row.part_count && !load->reader(load->context, row.data, &refusal)) {
        return wd_fail(error, WD_STORAGE_ERROR, "%s cannot be loaded: %s", load->file.path,
                       refusal.message);
    }
    uint64_t index = row.id % WD_SQLITE_MOST_PARTS;
    load->next_id += index + 1 < row.part_count ? 1 : WD_SQLITE_MOST_PARTS - index;
    return true;
}

static bool read_rows(loader *load, sqlite3_stmt *rows, wd_error *error) {
    uint64_t first_id = load->next_id;
    sqlite3_bind_int64(rows, 1, (int64_t)first_id);
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        if (!read_row(load, rows, error)) {
            return false;
        }
    }
    if (status != SQLITE_DONE) {
        return wd_sqlite_fail(&load->file, error);
    }
    bool whole = load->next_id > first_id && load->next_id % WD_SQLITE_MOST_PARTS == 0;
    return whole || bad_part(load, "is missing", error);
}

static bool read_from_newest_snapshot(loader *load, wd_error *error) {
    const wd_sqlite *file = &load->file;
    uint64_t snapshot = 0;
    sqlite3_stmt *rows = NULL;
    /* Each page is read once, and a few that are reused stay in the processor's cache. */
    if (!wd_sqlite_run(file, "PRAGMA cache_size = 4", error) ||
        !wd_sqlite_number(file, "SELECT max(sequence) FROM snapshots", &snapshot, error) ||
        !wd_sqlite_prepare(
            file,
            "SELECT id, part_count, tick, checksum, data FROM parts WHERE id >= ? ORDER BY id",
            &rows, error)) {
        return false;
    }
    load->next_id = WD_MAX(snapshot, 1) * WD_SQLITE_MOST_PARTS;
    bool read = read_rows(load, rows, error);
    sqlite3_finalize(rows);
    return read;
}

bool wd_sqlite_load(const char *path, wd_store_reader *reader, void *context,
                    uint64_t *last_sequence, wd_error *error) {
    struct stat status;
    *last_sequence = 0;
    if (stat(path, &status) != 0) {
        /* A link to a file that is not there is a disk that is not mounted, not a new world. */
        return (errno == ENOENT && lstat(path, &status) != 0) ||
               wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", path, strerror(errno));
    }
    /* SQLite would take an empty file for a new database, and delete its log. */
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        return wd_sqlite_damaged(path, "it is empty, or not a file", error);
    }
    loader load = {.file.path = path, .reader = reader, .context = context};
    bool loaded = open_without_trace(&load.file, error) &&
                  wd_sqlite_check_format(&load.file, error) &&
                  read_from_newest_snapshot(&load, error);
    sqlite3_close(load.file.db);
    *last_sequence = loaded ? load.next_id / WD_SQLITE_MOST_PARTS - 1 : 0;
    return loaded;
}
