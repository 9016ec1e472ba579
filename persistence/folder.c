#include "persistence/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backup_read.h"
#include "files.h"
#include "folder_access.h"
#include "folder_files.h"
#include "folder_watch.h"
#include "persistence/backup.h"
#include "persistence/points.h"
#include "point_reader.h"

struct wd_folder {
    wd_backend backend; /* first, so that it can be cast to this */
    char *path;
    WD_VECTOR(char *) made; /* the folders that opening made, outermost first */
    wd_store_cache *cache;
    wd_backup_reader *backup;
    wd_folder_watcher *watcher; /* or NULL */
    pthread_mutex_t secrets_lock;
};

static bool make_one(wd_folder *folder, const char *path) {
    if (access(path, F_OK) == 0) {
        /* A run that was killed may have made it. Its parent need not be ours to read. */
        return wd_file_sync_parent(path) || errno == EACCES || errno == EROFS;
    }
    if (mkdir(path, 0777) != 0) {
        return errno == EEXIST;
    }
    wd_vector_push(&folder->made, wd_strdup(path));
    return wd_file_sync_parent(path);
}

static bool make_with_parents(wd_folder *folder) {
    for (char *slash = folder->path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool made = make_one(folder, folder->path);
        *slash = '/';
        if (!made) {
            return false;
        }
    }
    return make_one(folder, folder->path);
}

static void forget_made(wd_folder *folder) {
    while (folder->made.count) {
        free(folder->made.items[--folder->made.count]);
    }
    wd_vector_free(&folder->made);
}

static bool open_and_lock(wd_folder *folder, int *descriptor, wd_error *error) {
    if (make_with_parents(folder)) {
        *descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    if (*descriptor >= 0 && flock(*descriptor, LOCK_EX | LOCK_NB) == 0) {
        return faccessat(*descriptor, WD_UNFINISHED_MARK, F_OK, 0) != 0 ||
               wd_fail(error, WD_STORAGE_ERROR,
                       "%s holds a backup that was never finished: delete it", folder->path);
    }
    if (errno == EWOULDBLOCK) {
        forget_made(folder); /* they belong to the other process now */
        return wd_fail(error, WD_STORAGE_ERROR,
                       "the data folder %s is in use: another worldd or worldctl has locked it",
                       folder->path);
    }
    return wd_fail(error, WD_STORAGE_ERROR, "cannot use the data folder %s: %s", folder->path,
                   strerror(errno));
}

wd_folder *wd_folder_open(const char *path, wd_folder_limits limits, wd_error *error) {
    wd_folder *folder = WD_NEW(wd_folder);
    *folder = (wd_folder){.path = wd_strdup(path)};
    int descriptor = -1;
    bool is_locked = open_and_lock(folder, &descriptor, error);
    folder->cache = wd_store_cache_create(folder->path, descriptor, limits);
    folder->backup =
        wd_backup_reader_create(folder->path, folder->cache, limits.backup_idle_seconds);
    pthread_mutex_init(&folder->secrets_lock, NULL);
    if (!is_locked) {
        wd_folder_close(folder);
        return NULL;
    }
    return folder;
}

void wd_folder_close(wd_folder *folder) {
    for (size_t i = folder->made.count; i-- > 0;) {
        (void)rmdir(folder->made.items[i]);
    }
    forget_made(folder);
    wd_backup_reader_destroy(folder->backup);
    pthread_mutex_destroy(&folder->secrets_lock);
    wd_store_cache_destroy(folder->cache);
    free(folder->path);
    free(folder);
}

wd_store *wd_folder_store(wd_folder *folder, const char *name) {
    return wd_cached_store_interface(wd_store_cache_take(folder->cache, name));
}

static bool do_nothing(const wd_sqlite *file, void *context, wd_error *error) {
    (void)file, (void)context, (void)error;
    return true;
}

bool wd_folder_check_complete(wd_folder *folder, const char *first, wd_error *error) {
    char *first_path = wd_path_in(folder->path, first, WD_STORE_SUFFIX);
    bool lacks_first =
        !wd_file_exists(first_path, "") && !wd_file_exists(first_path, WD_DRAFT_SUFFIX);
    wd_store_names names = {0};
    bool is_complete = wd_folder_list(folder, &names, error);
    for (size_t i = 0; is_complete && i < names.count; i++) {
        char *path = wd_path_in(folder->path, names.items[i], WD_STORE_SUFFIX);
        if (!wd_file_exists(path, "")) {
            is_complete = wd_sqlite_check_absence(path, error);
        } else if (lacks_first &&
                   wd_sqlite_visit(path, WD_SQLITE_AS_IT_IS, do_nothing, NULL, &(wd_error){0})) {
            is_complete = wd_fail(error, WD_STORAGE_ERROR,
                                  "%s is missing, though the world %s is there: put it back, or "
                                  "make an empty file %s" WD_STORE_SUFFIX WD_DRAFT_SUFFIX
                                  " there to begin it anew",
                                  first_path, names.items[i], first);
        }
        free(path);
    }
    wd_store_names_free(&names);
    free(first_path);
    return is_complete;
}

bool wd_folder_drop(wd_folder *folder, const char *name, wd_error *error) {
    wd_cached_store *store = wd_store_cache_take(folder->cache, name);
    bool dropped = wd_cached_store_delete(store, error);
    wd_store_cache_put_back(store);
    return dropped;
}

bool wd_folder_list(const wd_folder *folder, wd_store_names *names, wd_error *error) {
    return wd_list_store_files(folder->path, names, error);
}

bool wd_folder_write_secret(const wd_folder *folder, const char *name, wd_bytes secret,
                            wd_error *error) {
    return wd_write_secret_file(folder->path, name, secret, error);
}

const char *wd_folder_path(const wd_folder *folder) {
    return folder->path;
}

bool wd_folder_visit(wd_folder *folder, const char *name, wd_sqlite_visitor *visitor, void *context,
                     wd_error *error) {
    wd_cached_store *store = wd_store_cache_take(folder->cache, name);
    bool visited = wd_cached_store_visit(store, visitor, context, error);
    wd_store_cache_put_back(store);
    return visited;
}

bool wd_folder_points(wd_folder *folder, const char *name, wd_points *points, wd_error *error) {
    wd_cached_store *store = wd_store_cache_take(folder->cache, name);
    bool listed = wd_cached_store_points(store, points, error);
    wd_store_cache_put_back(store);
    return listed;
}

bool wd_folder_load_point(wd_folder *folder, const char *name, const char *label, uint64_t tick,
                          wd_store_reader *reader, void *context, wd_error *error) {
    wd_cached_store *store = wd_store_cache_take(folder->cache, name);
    bool loaded = wd_cached_store_load_point(store, label, tick, reader, context, error);
    wd_store_cache_put_back(store);
    return loaded;
}

bool wd_backup_read(wd_folder *folder, uint64_t *ticket, wd_buffer *page, wd_error *error) {
    return wd_backup_reader_next(folder->backup, ticket, page, error);
}

void wd_folder_watch(wd_folder *folder, wd_folder_listener *listener, void *context) {
    wd_store_cache_set_listener(folder->cache, listener, context);
    folder->watcher = wd_folder_watcher_start(folder->path, folder->cache, listener, context);
}

void wd_folder_stop_watching(wd_folder *folder) {
    wd_folder_watcher_stop(folder->watcher);
    folder->watcher = NULL;
}

/* ---- A folder as a store backend ---- */

static wd_folder *folder_of(wd_backend *backend) {
    return (wd_folder *)backend;
}

static wd_store *store(wd_backend *backend, const char *name, wd_store_lease lease) {
    (void)lease;
    return wd_folder_store(folder_of(backend), name);
}

static bool list(wd_backend *backend, wd_store_names *names, wd_error *error) {
    return wd_folder_list(folder_of(backend), names, error);
}

static bool drop(wd_backend *backend, const char *name, wd_store_lease lease, wd_error *error) {
    (void)lease;
    return wd_folder_drop(folder_of(backend), name, error);
}

static bool points(wd_backend *backend, const char *name, wd_points *kept, wd_error *error) {
    return wd_folder_points(folder_of(backend), name, kept, error);
}

static bool load_point(wd_backend *backend, const char *name, const char *label, uint64_t tick,
                       wd_store_reader *reader, void *context, wd_error *error) {
    return wd_folder_load_point(folder_of(backend), name, label, tick, reader, context, error);
}

static bool delete_point(wd_backend *backend, const char *name, wd_store_lease lease,
                         const char *label, wd_error *error) {
    (void)lease;
    wd_cached_store *cached = wd_store_cache_take(folder_of(backend)->cache, name);
    bool deleted = wd_cached_store_delete_point(cached, label, error);
    wd_store_cache_put_back(cached);
    return deleted;
}

static bool write_once(wd_backend *backend, const char *name, wd_bytes fresh, wd_buffer *kept,
                       wd_error *error) {
    wd_folder *folder = folder_of(backend);
    char *file = wd_file_name(name, WD_SECRET_SUFFIX);
    char *path = wd_path_in(folder->path, file, "");
    pthread_mutex_lock(&folder->secrets_lock);
    bool read = (access(path, F_OK) == 0 || wd_folder_write_secret(folder, file, fresh, error)) &&
                wd_read_secret_file(folder->path, name, kept, error);
    pthread_mutex_unlock(&folder->secrets_lock);
    free(path);
    free(file);
    return read;
}

static bool secret(wd_backend *backend, const char *name, wd_bytes fresh, wd_buffer *kept,
                   wd_error *error) {
    if (!write_once(backend, name, fresh, kept, error)) {
        return false;
    }
    wd_folder_watcher *watcher = folder_of(backend)->watcher;
    if (watcher) {
        char *file = wd_file_name(name, WD_SECRET_SUFFIX);
        wd_folder_watcher_keep_secret(watcher, file, wd_buffer_bytes(kept));
        free(file);
    }
    return true;
}

static bool forget_decision(wd_backend *backend, const char *name, wd_error *error) {
    return wd_backup_reader_delete_secret(folder_of(backend)->backup, name, error);
}

static bool read_backup(wd_backend *backend, uint64_t *ticket, wd_buffer *page, wd_error *error) {
    return wd_backup_read(folder_of(backend), ticket, page, error);
}

static void close_backend(wd_backend *backend) {
    wd_folder_close(folder_of(backend));
}

wd_backend *wd_folder_backend(wd_folder *folder) {
    static const wd_backend_ops ops = {store,         list,         drop,           points,
                                       load_point,    delete_point, secret,         read_backup,
                                       close_backend, write_once,   forget_decision};
    folder->backend.ops = &ops;
    return &folder->backend;
}
