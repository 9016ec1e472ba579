/* Reading a backup.
 *
 * A stored row never changes, so it is enough to note each store's last commit and to keep
 * snapshots from deleting anything. No transaction stays open, and a commit waits for one page
 * to be read at most. */
#include "persistence/backup.h"

#include "folder_state.h"
#include "page.h"
#include "sqlite_points.h"

enum { READ_BYTES = 1 << 19 };

bool wd_backup_put_secrets(const wd_folder *folder, wd_buffer *page, wd_error *error) {
    wd_store_names names = {0};
    bool put = wd_folder_list_suffix(folder, WD_SECRET_SUFFIX, &names, error);
    for (size_t i = 0; put && i < names.count; i++) {
        wd_buffer secret = {0};
        put = wd_folder_read_secret(folder, names.items[i], &secret, error);
        wd_page_put_secret(page, names.items[i], wd_buffer_bytes(&secret));
        wd_buffer_free(&secret);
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
        wd_page_begin_store(next->page, next->store->name, &backup->points);
        begin_run(backup, last_sequence);
    } else if (wd_sqlite_at_end(&backup->run)) {
        begin_run(backup, last_sequence);
    }
    return wd_sqlite_read(file, &backup->run, READ_BYTES, wd_page_put_row, next->page, error);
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
            wd_page_end_store(page, false);
        }
        leave_store(backup);
    } else if (wd_sqlite_at_end(&backup->run) && backup->next_point == backup->points.count) {
        wd_page_end_store(page, true);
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

static bool fill_page(wd_folder *folder, bool is_first, wd_buffer *page, wd_error *error) {
    wd_backup *backup = &folder->backup;
    size_t full_size = page->size + WD_PAGE_BYTES;
    wd_page_begin(page, WD_FORMAT_VERSION);
    if (is_first) {
        wd_backup_end(backup);
    }
    bool filled =
        !is_first || (hold_stores(folder, error) && wd_backup_put_secrets(folder, page, error));
    while (filled && backup->stores.count && page->size < full_size) {
        filled = copy_some(backup, page, error);
    }
    if (filled && backup->stores.count) {
        backup->ticket = wd_page_new_ticket(&backup->last_ticket);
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
        read = wd_page_refuse_ended(error);
    } else if (*ticket && !wd_shelf_renew_hold(&folder->shelf)) {
        wd_backup_end(backup);
        read = wd_page_refuse_idle(error);
    } else {
        read = fill_page(folder, !*ticket, page, error);
        *ticket = backup->ticket;
    }
    pthread_mutex_unlock(&backup->lock);
    return read;
}
