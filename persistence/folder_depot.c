/* A folder behind the interface of a depot. */
#include <errno.h>
#include <unistd.h>

#include "files.h"
#include "folder_state.h"
#include "persistence/backup.h"

static wd_folder *folder_of(wd_depot *depot) {
    return (wd_folder *)depot;
}

static wd_store *store(wd_depot *depot, const char *name, wd_tenure tenure) {
    (void)tenure;
    return wd_folder_store(folder_of(depot), name);
}

static bool list(wd_depot *depot, wd_store_names *names, wd_error *error) {
    return wd_folder_list(folder_of(depot), names, error);
}

static bool drop(wd_depot *depot, const char *name, wd_tenure tenure, wd_error *error) {
    (void)tenure;
    return wd_folder_drop(folder_of(depot), name, error);
}

static bool points(wd_depot *depot, const char *name, wd_points *kept, wd_error *error) {
    return wd_folder_points(folder_of(depot), name, kept, error);
}

static bool load_point(wd_depot *depot, const char *name, const char *label, uint64_t tick,
                       wd_store_reader *reader, void *context, wd_error *error) {
    return wd_folder_load_point(folder_of(depot), name, label, tick, reader, context, error);
}

static bool delete_point(wd_depot *depot, const char *name, wd_tenure tenure, const char *label,
                         wd_error *error) {
    (void)tenure;
    wd_shelved *shelved = wd_shelf_take(&folder_of(depot)->shelf, name);
    bool deleted = wd_shelved_delete_point(shelved, label, error);
    wd_shelf_put_back(shelved);
    return deleted;
}

static bool write_once(wd_depot *depot, const char *name, wd_bytes fresh, wd_buffer *kept,
                       wd_error *error) {
    wd_folder *folder = folder_of(depot);
    char *file = wd_file_name(name, WD_SECRET_SUFFIX);
    char *path = wd_folder_path_of(folder, file, "");
    pthread_mutex_lock(&folder->secrets_lock);
    bool read = (access(path, F_OK) == 0 || wd_folder_write_secret(folder, file, fresh, error)) &&
                wd_folder_read_secret(folder, name, kept, error);
    pthread_mutex_unlock(&folder->secrets_lock);
    free(path);
    free(file);
    return read;
}

static bool secret(wd_depot *depot, const char *name, wd_bytes fresh, wd_buffer *kept,
                   wd_error *error) {
    if (!write_once(depot, name, fresh, kept, error)) {
        return false;
    }
    char *file = wd_file_name(name, WD_SECRET_SUFFIX);
    wd_folder_watch_secret(folder_of(depot), file, wd_buffer_bytes(kept));
    free(file);
    return true;
}

static bool forget_decision(wd_depot *depot, const char *name, wd_error *error) {
    wd_folder *folder = folder_of(depot);
    char *path = wd_folder_path_of(folder, name, WD_SECRET_SUFFIX);
    pthread_mutex_lock(&folder->backup.lock); /* which may have listed it, and be about to read */
    bool gone = unlink(path) == 0 ||
                wd_fail(error, WD_STORAGE_ERROR, "cannot delete %s: %s", path, strerror(errno));
    pthread_mutex_unlock(&folder->backup.lock);
    free(path);
    return gone;
}

static bool read_backup(wd_depot *depot, uint64_t *ticket, wd_buffer *page, wd_error *error) {
    return wd_backup_read(folder_of(depot), ticket, page, error);
}

static void close_depot(wd_depot *depot) {
    wd_folder_close(folder_of(depot));
}

wd_depot *wd_folder_depot(wd_folder *folder) {
    static const wd_depot_ops ops = {store,       list,         drop,           points,
                                     load_point,  delete_point, secret,         read_backup,
                                     close_depot, write_once,   forget_decision};
    folder->depot.ops = &ops;
    return &folder->depot;
}
