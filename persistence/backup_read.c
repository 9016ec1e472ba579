/* Reading a backup.
 *
 * A stored row never changes, so it is enough to note each store's last commit and to keep
 * snapshots from deleting anything. No transaction stays open, and a commit waits for one page
 * to be read at most. */
#include "persistence/backup.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "backup_format.h"
#include "base/reader.h"
#include "folder_state.h"
#include "sqlite_points.h"

enum { PAGE_BYTES = 4 << 20, READ_BYTES = 1 << 19, LARGEST_SECRET_BYTES = 1 << 20 };

static bool put_secret(const wd_folder *folder, const char *name, wd_buffer *page,
                       wd_error *error) {
    char *path = wd_folder_path_of(folder, name, WD_SECRET_SUFFIX);
    char *secret = wd_alloc(LARGEST_SECRET_BYTES);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(secret, 1, LARGEST_SECRET_BYTES, file) : 0;
    bool read =
        (file && feof(file)) || wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", path,
                                        strerror(size == LARGEST_SECRET_BYTES ? EFBIG : errno));
    wd_write_u32(page, WD_BACKUP_SECRET);
    wd_write_sized(page, wd_bytes_of(name));
    wd_write_sized(page, (wd_bytes){secret, size});
    if (file) {
        (void)fclose(file);
    }
    free(secret);
    free(path);
    return read;
}

static bool put_secrets(const wd_folder *folder, wd_buffer *page, wd_error *error) {
    wd_store_names names = {0};
    bool put = wd_folder_list_suffix(folder, WD_SECRET_SUFFIX, &names, error);
    for (size_t i = 0; put && i < names.count; i++) {
        put = put_secret(folder, names.items[i], page, error);
    }
    wd_store_names_free(&names);
    return put;
}

static bool hold_stores(wd_folder *folder, wd_error *error) {
    wd_store_names names = {0};
    wd_shelf_prepare_hold(&folder->shelf);
    bool held = wd_folder_list(folder, &names, error) &&
                wd_shelf_hold(&folder->shelf, &names, &folder->backup.stores, error);
    wd_store_names_free(&names);
    return held;
}

static void put_point(wd_buffer *page, const wd_point *point) {
    wd_write_u32(page, WD_BACKUP_POINT);
    wd_write_u64(page, point->sequence);
    wd_write_u64(page, point->tick);
    wd_write_u64(page, point->unix_seconds);
    wd_write_u64(page, point->bytes);
    wd_write_u64(page, point->label != NULL);
    wd_write_sized(page, wd_bytes_of(point->label ? point->label : ""));
}

static bool put_row(void *page, const wd_sqlite_row *row, wd_error *error) {
    (void)error;
    wd_write_u32(page, WD_BACKUP_ROW);
    wd_write_u64(page, row->id);
    wd_write_u64(page, row->part_count);
    wd_write_u64(page, row->tick);
    wd_write_u64(page, wd_sqlite_checksum(row));
    wd_write_sized(page, row->data);
    return true;
}

/* Each point is a run of its own, and the newest goes on through the journal. */
static void begin_run(wd_backup *backup, uint64_t last_sequence) {
    const wd_points *points = &backup->points;
    uint64_t first = points->count ? points->items[backup->next_point++].sequence : 1;
    backup->run =
        wd_sqlite_run_of(first, backup->next_point < points->count ? first : last_sequence);
}

typedef struct step {
    wd_backup *backup;
    wd_shelved *store;
    wd_buffer *page;
    bool was_taken;
} step;

static bool take_step(const wd_sqlite *file, void *context, wd_error *error) {
    step *next = context;
    wd_backup *backup = next->backup;
    uint64_t last_sequence = wd_shelved_held_sequence(next->store);
    if (!last_sequence) {
        return true; /* this file is a new store's, with the old one's name */
    }
    next->was_taken = true;
    if (!backup->has_begun_store) {
        if (!wd_sqlite_points(file, last_sequence, &backup->points, error)) {
            return false;
        }
        backup->has_begun_store = true;
        wd_write_u32(next->page, WD_BACKUP_STORE);
        wd_write_sized(next->page, wd_bytes_of(next->store->name));
        for (size_t i = 0; i < backup->points.count; i++) {
            put_point(next->page, &backup->points.items[i]);
        }
        begin_run(backup, last_sequence);
    } else if (wd_sqlite_at_end(&backup->run)) {
        begin_run(backup, last_sequence);
    }
    return wd_sqlite_read(file, &backup->run, READ_BYTES, put_row, next->page, error);
}

static void leave_store(wd_backup *backup) {
    wd_shelved_release(backup->stores.items[--backup->stores.count]);
    wd_points_free(&backup->points);
    backup->next_point = 0;
    backup->has_begun_store = false;
}

static bool copy_some(wd_backup *backup, wd_buffer *page, wd_error *error) {
    step next = {backup, backup->stores.items[backup->stores.count - 1], page, false};
    if (!wd_shelved_visit(next.store, take_step, &next, error)) {
        return false;
    }
    if (!next.was_taken) {
        if (wd_shelved_held_sequence(next.store)) {
            return wd_fail(error, WD_STORAGE_ERROR, "%s was moved or deleted", next.store->path);
        }
        if (backup->has_begun_store) {
            wd_write_u32(page, WD_BACKUP_DROPPED);
        }
        leave_store(backup);
    } else if (wd_sqlite_at_end(&backup->run) && backup->next_point == backup->points.count) {
        wd_write_u32(page, WD_BACKUP_WHOLE);
        leave_store(backup);
    }
    return true;
}

void wd_backup_end(wd_backup *backup) {
    while (backup->stores.count) {
        leave_store(backup);
    }
    wd_vector_free(&backup->stores);
    backup->ticket = 0;
}

/* The time keeps a ticket from before a restart from passing for one of this run. */
static uint64_t new_ticket(wd_backup *backup) {
    backup->last_ticket = WD_MAX(backup->last_ticket + 1, (uint64_t)time(NULL) * 1000000);
    return backup->last_ticket;
}

static bool fill_page(wd_folder *folder, bool is_first, wd_buffer *page, wd_error *error) {
    wd_backup *backup = &folder->backup;
    size_t full_size = page->size + PAGE_BYTES;
    wd_write_u32(page, WD_SQLITE_FORMAT_VERSION);
    if (is_first) {
        wd_backup_end(backup);
    }
    bool filled = !is_first || (hold_stores(folder, error) && put_secrets(folder, page, error));
    while (filled && backup->stores.count && page->size < full_size) {
        filled = copy_some(backup, page, error);
    }
    if (filled && backup->stores.count) {
        backup->ticket = new_ticket(backup);
    } else {
        wd_backup_end(backup);
    }
    wd_shelf_let_hold_lapse(&folder->shelf,
                            backup->ticket ? folder->shelf.limits.backup_idle_seconds : 0);
    return filled;
}

bool wd_backup_read(wd_folder *folder, uint64_t *ticket, wd_buffer *page, wd_error *error) {
    wd_backup *backup = &folder->backup;
    pthread_mutex_lock(&backup->lock);
    bool read;
    if (*ticket && *ticket != backup->ticket) {
        read = wd_fail(error, WD_CONFLICT,
                       "that backup has ended, as it does when another begins: begin again");
    } else if (*ticket && !wd_shelf_renew_hold(&folder->shelf)) {
        wd_backup_end(backup);
        read = wd_fail(error, WD_CONFLICT,
                       "that backup was left too long (limit backup_idle_seconds): begin again");
    } else {
        read = fill_page(folder, !*ticket, page, error);
        *ticket = backup->ticket;
    }
    pthread_mutex_unlock(&backup->lock);
    return read;
}
