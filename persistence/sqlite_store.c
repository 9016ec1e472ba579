/* Writing a store's file.
 *
 * One connection does all the writing and checkpointing. Any failure closes it, because SQLite's
 * picture of the file may then be wrong; the next commit opens a new one and looks again.
 *
 * Writing to a file that has lost its name succeeds, and saves nothing. So the names are looked at
 * before and after each commit, and what was saved is saved again if they have changed. */
#include "sqlite_store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_log.h"
#include "sqlite_points.h"
#include "sqlite_space.h"

enum {
    LOG_LIMIT_BYTES = 8 << 20,
    SHRINK_SECONDS = 1, /* that a commit's caller may be kept waiting */

    /* A larger file of version 1 is rewritten only once it has space to give back. */
    QUICK_REWRITE_BYTES = 256 << 20,
};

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

static uint64_t bytes_of(const wd_store_commit *commit) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < commit->part_count; i++) {
        bytes += commit->parts[i].size;
    }
    return bytes;
}

/* Within the transaction, pruning comes first so that the snapshot reuses the pages it frees. */
static bool begin_snapshot(wd_sqlite_store *store, const wd_store_commit *commit,
                           const wd_folder_limits *limits, wd_error *error) {
    wd_point point = {.bytes = bytes_of(commit),
                      .sequence = commit->sequence,
                      .tick = commit->tick,
                      .unix_seconds = (uint64_t)time(NULL),
                      .label = (char *)commit->label};
    return wd_sqlite_add_point(&store->file, &point, error) &&
           (!commit->dropped_label ||
            wd_sqlite_drop_label(&store->file, commit->dropped_label, error)) &&
           (!limits || wd_sqlite_prune(&store->file, limits, error));
}

/* A file of an older version takes ours with the first commit that an older daemon cannot read. */
static bool write_rows(wd_sqlite_store *store, const wd_store_commit *commit,
                       const wd_folder_limits *limits, wd_error *error) {
    bool is_older = store->file.version < WD_FORMAT_VERSION;
    store->file.version = WD_FORMAT_VERSION;
    return wd_sqlite_run(&store->file, "BEGIN IMMEDIATE", error) &&
           (!is_older || wd_sqlite_set_version(&store->file, WD_FORMAT_VERSION, error)) &&
           (!commit->snapshot || begin_snapshot(store, commit, limits, error)) &&
           insert_parts(store, commit, error);
}

static bool append(wd_sqlite_store *store, const wd_store_commit *commit,
                   const wd_folder_limits *limits, wd_error *error) {
    return write_rows(store, commit, limits, error) && wd_space_claim(&store->file, error) &&
           wd_sqlite_run(&store->file, "COMMIT", error);
}

static bool cannot(const char *verb, const char *path, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* Writes a file of one commit under another name, so that a file with ours is always whole. */
static bool write_draft(wd_sqlite_store *store, const char *draft, const wd_store_commit *commit,
                        wd_error *error) {
    disconnect(store);
    bool made = (wd_sqlite_remove_beside(draft, "") || cannot("delete", draft, error)) &&
                wd_sqlite_create(&store->file, draft, WD_FORMAT_VERSION, error) &&
                wd_sqlite_prepare_insert(&store->file, &store->insert_part, error) &&
                write_rows(store, commit, NULL, error) &&
                wd_sqlite_run(&store->file, "COMMIT", error) &&
                wd_sqlite_switch_to_log(&store->file, error);
    if (made) {
        wd_stamp_write(&store->file, draft, commit->sequence);
    }
    disconnect(store);
    return made;
}

/* The log of a drop that was cut short, or one that a power cut brought back, would be applied to
 * the new file. It goes before the draft that marks it as dropped. */
static bool create(wd_sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    const char *path = store->file.path;
    if (!wd_sqlite_check_absence(path, error) ||
        !((wd_sqlite_remove_log(path) && wd_file_sync_parent(path)) ||
          cannot("make", path, error))) {
        return false;
    }
    char *draft = wd_file_name(path, WD_DRAFT_SUFFIX);
    bool made = write_draft(store, draft, commit, error) &&
                (wd_file_publish(draft, path) || cannot("make", path, error));
    (void)unlink(draft);
    free(draft);
    return made;
}

/* A commit begins only in an empty log or after a synced one, which wd_sqlite_check_log relies on.
 * The names in the folder may be those of a run that was killed before it synced them. */
static bool settle_log(wd_sqlite_store *store, wd_error *error) {
    return wd_space_empty_log(&store->file, &(bool){false}, error) &&
           (wd_file_sync_parent(store->file.path) ||
            cannot("sync the folder of", store->file.path, error));
}

/* A checkpoint may have put an older stamp back, so this follows whatever writes. */
static void stamp_and_note_files(wd_sqlite_store *store) {
    if (store->file.db && store->has_committed) {
        wd_stamp_write(&store->file, store->file.path, store->last_sequence);
    }
    store->files = wd_sqlite_files_of(&store->file);
}

static bool connect_to_file(wd_sqlite_store *store, wd_error *error) {
    _Static_assert(LOG_LIMIT_BYTES == 8388608, "as the statement below says");
    wd_sqlite *file = &store->file;
    if (!wd_sqlite_rewrite_log(file->path, error) ||
        !wd_sqlite_open_to_write(file, file->path, 0, error)) {
        return false;
    }
    sqlite3_busy_timeout(file->db, WD_SQLITE_BUSY_WAIT_MS);
    uint64_t last_id = 0;
    if (!wd_sqlite_check_format(file, error) ||
        !wd_sqlite_run(file,
                       "PRAGMA synchronous = FULL;"
                       "PRAGMA wal_autocheckpoint = 64;"
                       "PRAGMA journal_size_limit = 8388608",
                       error) ||
        !wd_sqlite_switch_to_log(file, error) ||
        !wd_sqlite_number(file, "SELECT max(id) FROM parts", &last_id, error) ||
        !settle_log(store, error) || !wd_sqlite_prepare_insert(file, &store->insert_part, error)) {
        return false;
    }
    store->last_sequence = last_id / WD_MOST_PARTS;
    stamp_and_note_files(store);
    return true;
}

/* ---- Files that were changed under it ---- */

static bool note_checksum(void *checksum, const wd_stored_row *row, wd_error *error) {
    (void)error;
    *(uint64_t *)checksum = wd_row_checksum(row);
    return true;
}

static bool read_last_checksum(const wd_sqlite *file, void *checksum, wd_error *error) {
    wd_sqlite_cursor run;
    return wd_sqlite_present(file, &run, error) &&
           wd_sqlite_read(file, &run, SIZE_MAX, note_checksum, checksum, error) &&
           wd_sqlite_check_structure(file, error);
}

/* Another program's checkpoint, or a file that was put back, changes nothing that matters. */
static bool is_still_whole(wd_sqlite_store *store) {
    disconnect(store);
    uint64_t checksum = 0;
    return wd_sqlite_visit(store->file.path, WD_SQLITE_WHOLE, read_last_checksum, &checksum,
                           &(wd_error){0}) &&
           checksum == store->last_checksum;
}

static bool copy_to(const wd_sqlite *file, const char *path, wd_error *error) {
    wd_sqlite copy = {.path = path};
    bool opened = wd_sqlite_remove_beside(path, "") &&
                  wd_sqlite_open_to_write(&copy, path, SQLITE_OPEN_CREATE, error) &&
                  wd_sqlite_run(&copy, "PRAGMA journal_mode = OFF", error);
    sqlite3_backup *copying =
        opened ? sqlite3_backup_init(copy.db, "main", file->db, "main") : NULL;
    bool copied = copying && sqlite3_backup_step(copying, -1) == SQLITE_DONE;
    sqlite3_backup_finish(copying);
    sqlite3_close(copy.db);
    return copied;
}

/* The connection can still read what has lost its name. A checkpoint saves the log, and leaves a
 * file that was only moved whole. */
static bool rescue_open_files(wd_sqlite_store *store, bool is_file_in_place) {
    const char *path = store->file.path;
    wd_error error;
    bool is_log_empty = false;
    wd_space_empty_log(&store->file, &is_log_empty, &error);
    if (is_file_in_place && is_log_empty) {
        disconnect(store);
        return wd_sqlite_remove_log(path);
    }
    char *rescue = wd_file_name(path, WD_RESCUE_SUFFIX);
    bool rescued = copy_to(&store->file, rescue, &error);
    disconnect(store);
    rescued = rescued && (!is_log_empty || wd_sqlite_remove_log(path)) &&
              wd_sqlite_take_place(rescue, path, &error);
    (void)unlink(rescue);
    free(rescue);
    return rescued;
}

static void mend(wd_sqlite_store *store, bool has_just_written) {
    wd_sqlite_files then = store->files, now = wd_sqlite_files_of(&store->file);
    bool is_file_in_place = now.inode == then.inode;
    bool is_log_in_place = now.log_inode == then.log_inode;
    bool was_cut = is_log_in_place && now.log_bytes < WD_MIN(then.log_bytes, LOG_LIMIT_BYTES);
    bool was_written = was_cut || (!has_just_written && now.content_hash != then.content_hash);
    if (is_file_in_place && is_log_in_place && now.index_inode == then.index_inode &&
        !was_written) {
        return;
    }
    if (store->file.db && !was_written) {
        store->is_lost = !rescue_open_files(store, is_file_in_place);
        store->news = is_file_in_place
                          ? "its -wal or -shm file was taken away, so it was saved again"
                          : "its file was taken away, so it was saved again";
    } else {
        store->is_lost = !is_still_whole(store);
    }
    if (store->is_lost) {
        store->news = "its file is gone or was overwritten: the world is saved again "
                      "from memory, without its kept points";
    }
    stamp_and_note_files(store);
}

void wd_sqlite_store_mend(wd_sqlite_store *store) {
    if (store->has_committed && !store->is_lost) {
        mend(store, false);
    }
}

static bool begin_again(wd_sqlite_store *store, const wd_store_commit *commit, wd_error *error) {
    if (!commit->snapshot) {
        return wd_fail(error, WD_NOT_FOUND, "%s was moved, deleted or overwritten",
                       store->file.path);
    }
    char *rescue = wd_file_name(store->file.path, WD_RESCUE_SUFFIX);
    store->is_lost = !write_draft(store, rescue, commit, error) ||
                     !wd_sqlite_take_place(rescue, store->file.path, error);
    (void)unlink(rescue);
    free(rescue);
    return !store->is_lost;
}

/* ---- Committing ---- */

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

static void note_commit(wd_sqlite_store *store, const wd_store_commit *commit) {
    wd_stored_row last = wd_row_of(commit, wd_row_count(commit) - 1);
    store->last_checksum = wd_row_checksum(&last);
    store->last_sequence = commit->sequence;
    store->has_committed = true;
}

static bool add_to_file(wd_sqlite_store *store, const wd_store_commit *commit,
                        const wd_folder_limits *limits, wd_error *error) {
    if (!store->file.db && !connect_to_file(store, error)) {
        return false;
    }
    bool added = commit->sequence == store->last_sequence ? confirm(store, commit, error)
                 : commit->sequence == store->last_sequence + 1
                     ? append(store, commit, limits, error)
                     : out_of_step(store, commit, error);
    if (added) {
        note_commit(store, commit);
        mend(store, true);
    }
    return added;
}

static bool try_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                       const wd_folder_limits *limits, wd_error *error) {
    wd_sqlite_store_mend(store);
    errno = 0;
    bool is_first = commit->sequence == 1 && access(store->file.path, F_OK) != 0;
    bool stored = store->is_lost || (is_first ? create(store, commit, error)
                                              : add_to_file(store, commit, limits, error));
    return stored && (!store->is_lost || begin_again(store, commit, error));
}

/* What the file holds is no longer known, so nothing can be compared with it. */
static void give_up_connection(wd_sqlite_store *store) {
    store->ran_out_of_space |= wd_space_ran_out(&store->file);
    store->has_committed = false;
    disconnect(store);
}

/* The reserve is spent until end_deleting. */
static bool begin_deleting(wd_sqlite_store *store, wd_error *error) {
    wd_space_spend_reserve(store->file.path);
    return (store->file.db || connect_to_file(store, error)) &&
           wd_space_empty_log(&store->file, &(bool){false}, error);
}

static bool free_unlisted(const wd_sqlite *file, wd_error *error) {
    return wd_space_delete_unkept(file, error) && wd_space_give_back(file, UINT64_MAX, error);
}

static bool end_deleting(wd_sqlite_store *store, bool ok) {
    if (!ok) {
        give_up_connection(store);
    }
    stamp_and_note_files(store);
    wd_space_keep_reserve(store->file.path);
    return ok;
}

static bool list_points(const wd_sqlite *file, void *points, wd_error *error) {
    return wd_sqlite_points(file, WD_SQLITE_ALL_COMMITS, points, error);
}

/* The oldest automatic points go, until there is room for the commit in both the log and the file.
 */
static void make_room(wd_sqlite_store *store, const wd_store_commit *commit) {
    wd_points points = {0};
    wd_error error;
    uint64_t last = 0, freed_bytes = 0;
    wd_sqlite_store_visit(store, list_points, &points, &error);
    for (size_t i = 0; i + 1 < points.count && freed_bytes <= 2 * bytes_of(commit); i++) {
        if (!points.items[i].label) {
            last = points.items[i].sequence;
            freed_bytes += points.items[i].bytes;
        }
    }
    if (last && end_deleting(store, begin_deleting(store, &error) &&
                                        wd_sqlite_unlist_automatic(&store->file, last, &error) &&
                                        free_unlisted(&store->file, &error))) {
        store->news = "the disk is full, so its oldest automatic points were deleted";
    }
    wd_points_free(&points);
}

/* The commit is on disk whatever happens here. */
static void tidy(wd_sqlite_store *store, bool was_snapshot) {
    const wd_sqlite *file = &store->file;
    wd_error error;
    bool is_sound =
        store->was_tidied || wd_space_make_shrinkable(file, QUICK_REWRITE_BYTES, &error);
    if (is_sound && (was_snapshot || store->is_shrinking)) {
        store->is_shrinking = wd_space_is_wasted(file);
        is_sound = !store->is_shrinking || wd_space_give_back(file, SHRINK_SECONDS, &error);
    }
    if (was_snapshot || !store->was_tidied) {
        wd_space_keep_reserve(file->path);
    }
    store->was_tidied = true;
    if (!is_sound) {
        store->is_shrinking = false;
        disconnect(store);
    }
}

bool wd_sqlite_store_commit(wd_sqlite_store *store, const wd_store_commit *commit,
                            const wd_folder_limits *limits, wd_error *error) {
    WD_CHECK(commit->sequence > 0 && commit->part_count <= WD_MOST_PARTS);
    bool stored = try_commit(store, commit, limits, error);
    if (stored && commit->snapshot) {
        store->ran_out_of_space = false;
    }
    /* Connecting again empties the log, which may be all the room that it takes. */
    if (!stored && !store->is_lost && wd_space_ran_out(&store->file)) {
        give_up_connection(store);
        if (limits) {
            make_room(store, commit);
        }
        stored = try_commit(store, commit, limits, error);
    }
    if (!stored) {
        give_up_connection(store);
        return false;
    }
    note_commit(store, commit);
    if (store->file.db) {
        tidy(store, commit->snapshot);
    }
    stamp_and_note_files(store);
    return true;
}

bool wd_sqlite_store_is_short_of_space(const wd_sqlite_store *store) {
    return store->ran_out_of_space || wd_space_is_short(store->file.path);
}

bool wd_sqlite_store_delete_point(wd_sqlite_store *store, const char *label, bool is_held,
                                  wd_error *error) {
    const wd_sqlite *file = &store->file;
    wd_sqlite_store_mend(store);
    return store->is_lost ||
           end_deleting(store, begin_deleting(store, error) &&
                                   (is_held || wd_sqlite_unlist_labelled(file, label, error)) &&
                                   wd_sqlite_drop_label(file, label, error) &&
                                   (is_held || free_unlisted(file, error)));
}

/* ---- Reading, closing and deleting ---- */

typedef struct loading {
    wd_store_reader *reader;
    void *context;
    wd_sqlite_cursor run;
    bool is_copy;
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

static bool check_stamp(const wd_sqlite *file, loading *load, wd_error *error) {
    wd_stamp stamp = wd_stamp_read(file);
    load->is_copy = wd_stamp_shows_copy(file, stamp);
    return stamp.sequence <= load->run.last_sequence ||
           wd_fail(error, WD_STORAGE_ERROR,
                   "%s is damaged: it ends at commit %" PRIu64 ", though it had taken %" PRIu64
                   ". Put its -wal file back whole, or copy what is left with worldctl salvage",
                   file->path, load->run.last_sequence, stamp.sequence);
}

static bool load_present(const wd_sqlite *file, void *context, wd_error *error) {
    loading *load = context;
    return wd_sqlite_present(file, &load->run, error) &&
           wd_sqlite_read_parts(file, load->run, load->reader, load->context, error) &&
           check_if_in_doubt(file, load->run, error) && check_stamp(file, load, error);
}

bool wd_sqlite_store_load(wd_sqlite_store *store, wd_store_reader *reader, void *context,
                          uint64_t *last_sequence, wd_error *error) {
    disconnect(store);
    store->has_committed = store->is_lost = false;
    loading load = {.reader = reader, .context = context};
    bool loaded = wd_sqlite_visit(store->file.path, WD_SQLITE_WHOLE, load_present, &load, error);
    *last_sequence = loaded ? load.run.last_sequence : 0;
    store->is_copy = load.is_copy;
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
        bool is_folded = false;
        wd_space_empty_log(&store->file, &is_folded, &(wd_error){0});
        stamp_and_note_files(store);
        sqlite3_db_config(store->file.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !is_folded, NULL);
        disconnect(store);
        stamp_and_note_files(store);
    }
}

/* The file gives up its name first, so that it can have it back if that cannot be synced. Under its
 * other name it shows, until its log is gone, that it is not missing by mistake. */
bool wd_sqlite_store_delete(wd_sqlite_store *store, wd_error *error) {
    disconnect(store);
    store->has_committed = store->is_lost = false;
    const char *path = store->file.path;
    char *draft = wd_file_name(path, WD_DRAFT_SUFFIX);
    bool moved = rename(path, draft) == 0;
    bool deleted =
        ((moved || errno == ENOENT) && wd_file_sync_parent(path)) || cannot("delete", path, error);
    if (deleted && wd_sqlite_remove_log(path) && wd_file_sync_parent(path)) {
        (void)unlink(draft);
    } else if (!deleted && moved) {
        (void)rename(draft, path);
    }
    free(draft);
    return deleted;
}
