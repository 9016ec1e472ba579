/* Writing a store's file.
 *
 * One connection does all the writing and checkpointing. Any failure closes it, because SQLite's
 * picture of the file may then be wrong; the next commit opens a new one and looks again. */
#include "sqlite_store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_log.h"
#include "sqlite_points.h"

#define DRAFT_SUFFIX ".new"

/* How long to wait for an outside tool, such as the sqlite3 shell, that has locked the file. */
enum { BUSY_WAIT_MS = 2000 };

static void disconnect(wd_sqlite_store *store) {
    sqlite3_finalize(store->insert_part);
    sqlite3_close(store->file.db);
    store->insert_part = NULL;
    store->file.db = NULL;
}

static bool insert_parts(wd_sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    for (size_t i = 0; i < wd_row_count(commit); i++) {
        wd_stored_row row = wd_row_of(commit, i);
        if (!wd_sqlite_insert(&store->file, store->insert_part, &row, error)) {
            return false;
        }
    }
    return true;
}

/* Within the transaction, pruning comes first so that the snapshot reuses the pages it frees. */
static bool begin_snapshot(wd_sqlite_store *store, const wd_store_commit *commit,
                           const wd_folder_limits *limits, wd_error *error) {
    wd_point point = {.sequence = commit->sequence,
                      .tick = commit->tick,
                      .unix_seconds = (uint64_t)time(NULL),
                      .label = (char *)commit->label};
    for (size_t i = 0; i < commit->part_count; i++) {
        point.bytes += commit->parts[i].size;
    }
    return wd_sqlite_add_point(&store->file, &point, error) &&
           (!commit->dropped_label ||
            wd_sqlite_drop_label(&store->file, commit->dropped_label, error)) &&
           (!limits || wd_sqlite_prune(&store->file, limits, error));
}

/* A file of an older version takes ours with the first commit that an older daemon cannot read. */
static bool append(wd_sqlite_store *store, const wd_store_commit *commit,
                   const wd_folder_limits *limits, wd_error *error) {
    bool is_older = store->file.version < WD_FORMAT_VERSION;
    store->file.version = WD_FORMAT_VERSION;
    return wd_sqlite_run(&store->file, "BEGIN IMMEDIATE", error) &&
           (!is_older || wd_sqlite_set_version(&store->file, WD_FORMAT_VERSION, error)) &&
           (!commit->snapshot || begin_snapshot(store, commit, limits, error)) &&
           insert_parts(store, commit, error) && wd_sqlite_run(&store->file, "COMMIT", error);
}

static bool remove_beside(const wd_sqlite_store *store, const char *suffix) {
    char *path = wd_file_name(store->file.path, suffix);
    bool removed = unlink(path) == 0 || errno == ENOENT;
    free(path);
    return removed;
}

static bool remove_log(const wd_sqlite_store *store) {
    return remove_beside(store, "-wal") && remove_beside(store, "-shm");
}

/* The first commit is written under another name, so that a file with ours is always whole. */
static bool create(wd_sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    char *draft = wd_file_name(store->file.path, DRAFT_SUFFIX);
    bool made =
        (unlink(draft) == 0 || errno == ENOENT ||
         wd_fail(error, WD_STORAGE_ERROR, "cannot delete %s: %s", draft, strerror(errno))) &&
        wd_sqlite_create(&store->file, draft, WD_FORMAT_VERSION, error) &&
        wd_sqlite_prepare_insert(&store->file, &store->insert_part, error) &&
        append(store, commit, NULL, error);
    disconnect(store);
    if (made) {
        /* A log that outlived a deleted file, or that a power cut brought back, would be applied
         * to this one. */
        made = (remove_log(store) && wd_file_sync_parent(draft) &&
                wd_file_publish(draft, store->file.path)) ||
               wd_fail(error, WD_STORAGE_ERROR, "cannot make %s: %s", store->file.path,
                       strerror(errno));
    }
    (void)unlink(draft);
    free(draft);
    return made;
}

/* A commit begins only in an empty log or after a synced one, which wd_sqlite_check_log relies on.
 * The names in the folder may be those of a run that was killed before it synced them. */
static bool settle_log(wd_sqlite_store *store, wd_error *error) {
    if (sqlite3_wal_checkpoint_v2(store->file.db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL)) {
        return wd_sqlite_fail(&store->file, error);
    }
    return wd_file_sync_parent(store->file.path) ||
           wd_fail(error, WD_STORAGE_ERROR, "cannot sync the folder of %s: %s", store->file.path,
                   strerror(errno));
}

/* A rollback journal that a crash left would make the file unreadable to wd_sqlite_visit. None is
 * needed, since all that changes lies in the first sector. */
static bool switch_to_log(const wd_sqlite *file, wd_error *error) {
    uint64_t has_log = 0;
    return wd_sqlite_number(file, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &has_log,
                            error) &&
           (has_log ||
            wd_sqlite_run(file, "PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL", error));
}

static bool connect_to_file(wd_sqlite_store *store, wd_error *error) {
    wd_sqlite *file = &store->file;
    if (!wd_sqlite_rewrite_log(file->path, error) ||
        !wd_sqlite_open_to_write(&store->file, store->file.path, 0, error)) {
        return false;
    }
    sqlite3_busy_timeout(file->db, BUSY_WAIT_MS);
    uint64_t last_id = 0;
    bool connected = wd_sqlite_check_format(file, error) &&
                     wd_sqlite_run(file,
                                   "PRAGMA synchronous = FULL;"
                                   "PRAGMA wal_autocheckpoint = 64;"
                                   "PRAGMA journal_size_limit = 8388608",
                                   error) &&
                     switch_to_log(file, error) &&
                     wd_sqlite_number(file, "SELECT max(id) FROM parts", &last_id, error) &&
                     settle_log(store, error) &&
                     wd_sqlite_prepare_insert(&store->file, &store->insert_part, error);
    store->last_sequence = last_id / WD_MOST_PARTS;
    return connected;
}

static bool out_of_step(const wd_sqlite_store *store, const wd_store_commit *commit,
                        wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR,
                   "%s was changed by someone else: its commit %" PRIu64
                   " cannot be followed by our %" PRIu64,
                   store->file.path, store->last_sequence, commit->sequence);
}

/* The last try may have been stored after all. */
static bool confirm(wd_sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    sqlite3_stmt *stored;
    if (!wd_sqlite_prepare(&store->file, "SELECT checksum FROM parts WHERE id >= ? ORDER BY id",
                           &stored, error)) {
        return false;
    }
    sqlite3_bind_int64(stored, 1, (int64_t)wd_row_of(commit, 0).id);
    bool same = true;
    for (size_t i = 0; same && i < wd_row_count(commit); i++) {
        wd_stored_row row = wd_row_of(commit, i);
        same = sqlite3_step(stored) == SQLITE_ROW &&
               (uint64_t)sqlite3_column_int64(stored, 0) == wd_row_checksum(&row);
    }
    sqlite3_finalize(stored);
    return same || out_of_step(store, commit, error);
}

/* Writing to a file that has lost its name succeeds, and saves nothing. */
static bool still_in_place(const wd_sqlite_store *store, wd_error *error) {
    int moved = 0;
    sqlite3_file_control(store->file.db, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved || wd_fail(error, WD_STORAGE_ERROR, "%s was moved or deleted", store->file.path);
}

static bool try_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                       const wd_folder_limits *limits, wd_error *error) {
    if (commit->sequence == 1 && access(store->file.path, F_OK) != 0) {
        disconnect(store);
        return create(store, commit, error);
    }
    if (!(store->file.db || connect_to_file(store, error)) || !still_in_place(store, error)) {
        return false;
    }
    if (commit->sequence == store->last_sequence) {
        return confirm(store, commit, error);
    }
    return commit->sequence == store->last_sequence + 1 ? append(store, commit, limits, error)
                                                        : out_of_step(store, commit, error);
}

bool wd_sqlite_store_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                            const wd_folder_limits *limits, wd_error *error) {
    WD_CHECK(commit->sequence > 0 && commit->part_count <= WD_MOST_PARTS);
    if (!try_commit(store, commit, limits, error)) {
        disconnect(store);
        return false;
    }
    store->last_sequence = commit->sequence;
    return true;
}

typedef struct loading {
    wd_store_reader *reader;
    void *context;
    wd_sqlite_cursor run;
} loading;

/* No checksum says where a journal ends, so a damaged page of the table could hide its last
 * commits. After a clean stop there is no journal, and a large file is spared being read whole. */
static bool check_if_in_doubt(const wd_sqlite *file, wd_sqlite_cursor run, wd_error *error) {
    enum { SMALL_FILE_PAGES = (16 << 20) / WD_SQLITE_PAGE_BYTES };
    uint64_t pages = 0;
    bool has_journal = run.next_id / WD_MOST_PARTS < run.last_sequence;
    return wd_sqlite_number(file, "PRAGMA page_count", &pages, error) &&
           ((pages > SMALL_FILE_PAGES && !has_journal && !wd_sqlite_has_log(file->path)) ||
            wd_sqlite_check_structure(file, error));
}

static bool load_present(const wd_sqlite *file, void *context, wd_error *error) {
    loading *load = context;
    return wd_sqlite_present(file, &load->run, error) &&
           wd_sqlite_read_parts(file, load->run, load->reader, load->context, error) &&
           check_if_in_doubt(file, load->run, error);
}

bool wd_sqlite_store_load(wd_sqlite_store *store, wd_store_reader *reader, void *context,
                          uint64_t *last_sequence, wd_error *error) {
    disconnect(store);
    loading load = {.reader = reader, .context = context};
    bool loaded = wd_sqlite_visit(store->file.path, WD_SQLITE_WHOLE, load_present, &load, error);
    *last_sequence = loaded ? load.run.last_sequence : 0;
    return loaded;
}

bool wd_sqlite_store_visit(wd_sqlite_store *store, wd_sqlite_visitor *visitor, void *context,
                           wd_error *error) {
    return store->file.db
               ? visitor(&store->file, context, error)
               : wd_sqlite_visit(store->file.path, WD_SQLITE_AS_IT_IS, visitor, context, error);
}

void wd_sqlite_store_rest(wd_sqlite_store *store) {
    if (store->file.db) {
        /* All went well, so fold the log in and leave a single file. */
        sqlite3_db_config(store->file.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    }
    disconnect(store);
}

/* The file gives up its name first, so that it can have it back if that cannot be synced. It goes
 * before its log, without which it would be an older world. */
bool wd_sqlite_store_delete(wd_sqlite_store *store, wd_error *error) {
    disconnect(store);
    const char *path = store->file.path;
    char *draft = wd_file_name(path, DRAFT_SUFFIX);
    bool moved = rename(path, draft) == 0;
    bool deleted = ((moved || errno == ENOENT) && wd_file_sync_parent(path)) ||
                   wd_fail(error, WD_STORAGE_ERROR, "cannot delete %s: %s", path, strerror(errno));
    if (deleted) {
        (void)unlink(draft);
        (void)remove_log(store);
    } else if (moved) {
        (void)rename(draft, path);
    }
    free(draft);
    return deleted;
}
