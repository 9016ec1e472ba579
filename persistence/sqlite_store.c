/* Writing a store's file.
 *
 * One connection does all the writing and checkpointing. Any failure closes it, because SQLite's
 * picture of the file may then be wrong; the next commit opens a new one and looks again. */
#include "sqlite_store.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_format.h"
#include "sqlite_load.h"

/* How long to wait for an outside tool, such as the sqlite3 shell, that has locked the file. */
enum { BUSY_WAIT_MS = 2000 };

typedef struct sqlite_store {
    wd_store base;
    char *path;
    wd_sqlite file; /* not open until a commit needs it */
    sqlite3_stmt *insert_part;
    uint64_t last_sequence; /* known while the file is open */
} sqlite_store;

static void disconnect(sqlite_store *store) {
    sqlite3_finalize(store->insert_part);
    sqlite3_close(store->file.db);
    store->insert_part = NULL;
    store->file.db = NULL;
}

static bool prepare_to_write(sqlite_store *store, wd_error *error) {
    /* Debian builds SQLite to overwrite what it deletes, which would double a snapshot's cost. */
    return wd_sqlite_run(&store->file, "PRAGMA secure_delete = OFF; PRAGMA cache_size = 16",
                         error) &&
           wd_sqlite_prepare(&store->file, "INSERT INTO parts VALUES (?, ?, ?, ?, ?)",
                             &store->insert_part, error);
}

static size_t row_count(const wd_store_commit *commit) {
    return WD_MAX(commit->part_count, 1);
}

static wd_sqlite_row row_of(const wd_store_commit *commit, size_t index) {
    bool has_data = commit->part_count && commit->parts[index].size;
    return (wd_sqlite_row){
        .id = commit->sequence * WD_SQLITE_MOST_PARTS + index,
        .part_count = commit->part_count,
        .tick = commit->tick,
        .data = has_data ? commit->parts[index] : wd_bytes_of(""),
    };
}

static bool insert_parts(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    sqlite3_stmt *insert = store->insert_part;
    for (size_t i = 0; i < row_count(commit); i++) {
        wd_sqlite_row row = row_of(commit, i);
        sqlite3_bind_int64(insert, 1, (int64_t)row.id);
        sqlite3_bind_int64(insert, 2, (int64_t)row.part_count);
        sqlite3_bind_int64(insert, 3, (int64_t)row.tick);
        sqlite3_bind_int64(insert, 4, (int64_t)wd_sqlite_checksum(&row));
        if (sqlite3_bind_blob64(insert, 5, row.data.data, row.data.size, SQLITE_STATIC) ||
            sqlite3_step(insert) != SQLITE_DONE) {
            return wd_sqlite_fail(&store->file, error);
        }
        sqlite3_reset(insert);
    }
    return true;
}

/* `sql` may use ?1 for the commit's sequence, ?2 for its tick and ?3 for its label. */
static bool run_for(sqlite_store *store, const wd_store_commit *commit, const char *sql,
                    wd_error *error) {
    sqlite3_stmt *statement;
    if (!wd_sqlite_prepare(&store->file, sql, &statement, error)) {
        return false;
    }
    sqlite3_bind_int64(statement, 1, (int64_t)commit->sequence);
    sqlite3_bind_int64(statement, 2, (int64_t)commit->tick);
    sqlite3_bind_text(statement, 3, commit->label, -1, SQLITE_STATIC);
    bool ran = sqlite3_step(statement) == SQLITE_DONE || wd_sqlite_fail(&store->file, error);
    sqlite3_finalize(statement);
    return ran;
}

/* Within the transaction, pruning comes first so that the snapshot reuses the pages that it frees.
 */
static bool begin_snapshot(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    _Static_assert(WD_SQLITE_MOST_PARTS == 1 << 20, "the statement below shifts by 20");
    return run_for(store, commit, "DELETE FROM snapshots WHERE label IS NULL OR label = ?3",
                   error) &&
           wd_sqlite_run(&store->file,
                         "DELETE FROM parts WHERE id >> 20 NOT IN (SELECT sequence FROM snapshots)",
                         error) &&
           run_for(store, commit, "INSERT INTO snapshots VALUES (?1, ?2, strftime('%s'), ?3)",
                   error);
}

static bool append(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    return wd_sqlite_run(&store->file, "BEGIN IMMEDIATE", error) &&
           (!commit->snapshot || begin_snapshot(store, commit, error)) &&
           insert_parts(store, commit, error) && wd_sqlite_run(&store->file, "COMMIT", error);
}

static void remove_beside(const sqlite_store *store, const char *suffix) {
    char *path = wd_file_name(store->path, suffix);
    (void)unlink(path);
    free(path);
}

/* Debian's SQLite reads any name that begins with "file:" as a URI. */
static bool open_by_path(sqlite_store *store, const char *path, int flags, wd_error *error) {
    char *name = wd_file_name(path[0] == '/' ? "" : "./", path);
    bool opened = wd_sqlite_open(&store->file, name, SQLITE_OPEN_READWRITE | flags, error);
    free(name);
    return opened;
}

/* The first commit is written under another name, so that a file with ours is always whole. */
static bool create(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    char *draft = wd_file_name(store->path, ".new");
    (void)unlink(draft);
    bool made =
        open_by_path(store, draft, SQLITE_OPEN_CREATE, error) &&
        wd_sqlite_run(&store->file, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", error) &&
        wd_sqlite_lay_out(&store->file, error) && prepare_to_write(store, error) &&
        append(store, commit, error);
    disconnect(store);
    if (made) {
        /* A log that outlived a deleted file would be applied to this one. */
        remove_beside(store, "-wal");
        remove_beside(store, "-shm");
        made = wd_file_publish(draft, store->path) ||
               wd_fail(error, WD_STORAGE_ERROR, "cannot make %s: %s", store->path, strerror(errno));
    }
    (void)unlink(draft);
    free(draft);
    return made;
}

/* After a failed sync the log can hold a commit that reads back from memory but never reached the
 * disk. Nothing may be built on it until the checkpoint here has written it again. */
static bool settle_log(sqlite_store *store, wd_error *error) {
    if (sqlite3_wal_checkpoint_v2(store->file.db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL)) {
        return wd_sqlite_fail(&store->file, error);
    }
    return wd_file_sync_parent(store->path) ||
           wd_fail(error, WD_STORAGE_ERROR, "cannot sync the folder of %s: %s", store->path,
                   strerror(errno));
}

static bool connect_to_file(sqlite_store *store, wd_error *error) {
    const wd_sqlite *file = &store->file;
    if (!open_by_path(store, store->path, 0, error)) {
        return false;
    }
    sqlite3_busy_timeout(file->db, BUSY_WAIT_MS);
    uint64_t last_id = 0;
    bool connected = wd_sqlite_check_format(file, error) &&
                     wd_sqlite_run(file,
                                   "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;"
                                   "PRAGMA wal_autocheckpoint = 64;"
                                   "PRAGMA journal_size_limit = 8388608",
                                   error) &&
                     wd_sqlite_number(file, "SELECT max(id) FROM parts", &last_id, error) &&
                     settle_log(store, error) && prepare_to_write(store, error);
    store->last_sequence = last_id / WD_SQLITE_MOST_PARTS;
    return connected;
}

static bool out_of_step(const sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR,
                   "%s was changed by someone else: its commit %" PRIu64
                   " cannot be followed by our %" PRIu64,
                   store->path, store->last_sequence, commit->sequence);
}

/* The last try may have been stored after all. */
static bool confirm(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    sqlite3_stmt *stored;
    if (!wd_sqlite_prepare(&store->file, "SELECT checksum FROM parts WHERE id >= ? ORDER BY id",
                           &stored, error)) {
        return false;
    }
    sqlite3_bind_int64(stored, 1, (int64_t)row_of(commit, 0).id);
    bool same = true;
    for (size_t i = 0; same && i < row_count(commit); i++) {
        wd_sqlite_row row = row_of(commit, i);
        same = sqlite3_step(stored) == SQLITE_ROW &&
               (uint64_t)sqlite3_column_int64(stored, 0) == wd_sqlite_checksum(&row);
    }
    sqlite3_finalize(stored);
    return same || out_of_step(store, commit, error);
}

/* Writing to a file that has lost its name succeeds, and saves nothing. */
static bool still_in_place(const sqlite_store *store, wd_error *error) {
    int moved = 0;
    sqlite3_file_control(store->file.db, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved || wd_fail(error, WD_STORAGE_ERROR, "%s was moved or deleted", store->path);
}

static bool try_commit(sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    if (commit->sequence == 1 && access(store->path, F_OK) != 0) {
        disconnect(store);
        return create(store, commit, error);
    }
    if (!(store->file.db || connect_to_file(store, error)) || !still_in_place(store, error)) {
        return false;
    }
    if (commit->sequence == store->last_sequence) {
        return confirm(store, commit, error);
    }
    return commit->sequence == store->last_sequence + 1 ? append(store, commit, error)
                                                        : out_of_step(store, commit, error);
}

static bool store_commit(wd_store *base, const wd_store_commit *commit, wd_error *error) {
    sqlite_store *store = (sqlite_store *)base;
    WD_CHECK(commit->sequence > 0 && commit->part_count <= WD_SQLITE_MOST_PARTS);
    if (!try_commit(store, commit, error)) {
        disconnect(store);
        return false;
    }
    store->last_sequence = commit->sequence;
    return true;
}

static bool store_load(wd_store *base, wd_store_reader *reader, void *context,
                       uint64_t *last_sequence, wd_error *error) {
    sqlite_store *store = (sqlite_store *)base;
    disconnect(store);
    return wd_sqlite_load(store->path, reader, context, last_sequence, error);
}

static void store_close(wd_store *base) {
    sqlite_store *store = (sqlite_store *)base;
    if (store->file.db) {
        /* All went well, so fold the log in and leave a single file. */
        sqlite3_db_config(store->file.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    }
    disconnect(store);
    free(store->path);
    free(store);
}

wd_store *wd_sqlite_store(const char *path) {
    static const wd_store_ops ops = {store_load, store_commit, store_close};
    sqlite_store *store = WD_NEW(sqlite_store);
    store->base.ops = &ops;
    store->file.path = store->path = wd_strdup(path);
    return &store->base;
}
