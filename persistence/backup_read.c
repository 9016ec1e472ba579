#include "backup_read.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "folder_files.h"
#include "page.h"
#include "sqlite_points.h"

enum { READ_BYTES = 1 << 19 };

struct wd_backup_reader {
    const char *path;
    wd_store_cache *cache;
    uint64_t idle_seconds;

    pthread_mutex_t lock; /* taken before any other */
    uint64_t ticket;      /* for the next page; zero if there is no backup */
    uint64_t last_ticket;

    wd_cached_stores stores; /* still to copy; the last is in progress */
    wd_points points;        /* that store's, once `has_begun_store` */
    bool has_begun_store;
    size_t next_point;
    wd_sqlite_cursor run;
};

bool wd_backup_put_secrets(const char *folder, wd_buffer *page, wd_error *error) {
    wd_store_names names = {0};
    bool put = wd_list_files(folder, WD_SECRET_SUFFIX, &names, error);
    for (size_t i = 0; put && i < names.count; i++) {
        wd_buffer secret = {0};
        put = wd_read_secret_file(folder, names.items[i], &secret, error);
        wd_page_put_secret(page, names.items[i], wd_buffer_bytes(&secret));
        wd_buffer_free(&secret);
    }
    wd_store_names_free(&names);
    return put;
}

static bool hold_stores(wd_backup_reader *backup, wd_error *error) {
    wd_store_names names = {0};
    wd_store_cache_prepare_hold(backup->cache);
    bool held = wd_list_store_files(backup->path, &names, error) &&
                wd_store_cache_hold(backup->cache, &names, &backup->stores, error);
    wd_store_names_free(&names);
    return held;
}

/* Each point is a run of its own, and the newest goes on through the journal. */
static void begin_run(wd_backup_reader *backup, uint64_t last_sequence) {
    const wd_points *points = &backup->points;
    uint64_t first = points->count ? points->items[backup->next_point++].sequence : 1;
    backup->run =
        wd_sqlite_run_of(first, backup->next_point < points->count ? first : last_sequence);
}

typedef struct step {
    wd_backup_reader *backup;
    wd_cached_store *store;
    wd_buffer *page;
    bool was_taken;
} step;

static bool take_step(const wd_sqlite *file, void *context, wd_error *error) {
    step *next = context;
    wd_backup_reader *backup = next->backup;
    uint64_t last_sequence = wd_cached_store_held_sequence(next->store);
    if (!last_sequence) {
        return true; /* this file is a new store's, with the old one's name */
    }
    next->was_taken = true;
    if (!backup->has_begun_store) {
        if (!wd_sqlite_points(file, last_sequence, &backup->points, error)) {
            return false;
        }
        backup->has_begun_store = true;
        wd_page_begin_store(next->page, wd_cached_store_name(next->store), &backup->points);
        begin_run(backup, last_sequence);
    } else if (wd_sqlite_at_end(&backup->run)) {
        begin_run(backup, last_sequence);
    }
    return wd_sqlite_read(file, &backup->run, READ_BYTES, wd_page_put_row, next->page, error);
}

static void leave_store(wd_backup_reader *backup) {
    wd_cached_store_release(backup->stores.items[--backup->stores.count]);
    wd_points_free(&backup->points);
    backup->next_point = 0;
    backup->has_begun_store = false;
}

static bool copy_some(wd_backup_reader *backup, wd_buffer *page, wd_error *error) {
    step next = {backup, backup->stores.items[backup->stores.count - 1], page, false};
    if (!wd_cached_store_visit(next.store, take_step, &next, error)) {
        return false;
    }
    if (!next.was_taken) {
        if (wd_cached_store_held_sequence(next.store)) {
            return wd_fail(error, WD_STORAGE_ERROR, "%s was moved or deleted",
                           wd_cached_store_path(next.store));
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

static void end(wd_backup_reader *backup) {
    while (backup->stores.count) {
        leave_store(backup);
    }
    wd_vector_free(&backup->stores);
    backup->ticket = 0;
}

static bool fill_page(wd_backup_reader *backup, bool is_first, wd_buffer *page, wd_error *error) {
    size_t full_size = page->size + WD_PAGE_BYTES;
    wd_page_begin(page, WD_FORMAT_VERSION);
    if (is_first) {
        end(backup);
    }
    bool filled = !is_first ||
                  (hold_stores(backup, error) && wd_backup_put_secrets(backup->path, page, error));
    while (filled && backup->stores.count && page->size < full_size) {
        filled = copy_some(backup, page, error);
    }
    if (filled && backup->stores.count) {
        backup->ticket = wd_page_new_ticket(&backup->last_ticket);
    } else {
        end(backup);
    }
    wd_store_cache_let_hold_lapse(backup->cache, backup->ticket ? backup->idle_seconds : 0);
    return filled;
}

bool wd_backup_reader_next(wd_backup_reader *backup, uint64_t *ticket, wd_buffer *page,
                           wd_error *error) {
    pthread_mutex_lock(&backup->lock);
    bool read;
    if (*ticket && *ticket != backup->ticket) {
        read = wd_page_refuse_ended(error);
    } else if (*ticket && !wd_store_cache_renew_hold(backup->cache)) {
        end(backup);
        read = wd_page_refuse_idle(error);
    } else {
        read = fill_page(backup, !*ticket, page, error);
        *ticket = backup->ticket;
    }
    pthread_mutex_unlock(&backup->lock);
    return read;
}

bool wd_backup_reader_delete_secret(wd_backup_reader *backup, const char *name, wd_error *error) {
    char *path = wd_path_in(backup->path, name, WD_SECRET_SUFFIX);
    pthread_mutex_lock(&backup->lock);
    bool gone = unlink(path) == 0 ||
                wd_fail(error, WD_STORAGE_ERROR, "cannot delete %s: %s", path, strerror(errno));
    pthread_mutex_unlock(&backup->lock);
    free(path);
    return gone;
}

wd_backup_reader *wd_backup_reader_create(const char *path, wd_store_cache *cache,
                                          uint64_t idle_seconds) {
    wd_backup_reader *backup = WD_NEW(wd_backup_reader);
    *backup = (wd_backup_reader){.path = path, .cache = cache, .idle_seconds = idle_seconds};
    pthread_mutex_init(&backup->lock, NULL);
    return backup;
}

void wd_backup_reader_destroy(wd_backup_reader *backup) {
    end(backup);
    pthread_mutex_destroy(&backup->lock);
    free(backup);
}
