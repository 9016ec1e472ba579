#include "persistence/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "folder_state.h"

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

static bool take(wd_folder *folder, wd_error *error) {
    if (make_with_parents(folder)) {
        folder->shelf.descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    if (folder->shelf.descriptor >= 0 && flock(folder->shelf.descriptor, LOCK_EX | LOCK_NB) == 0) {
        return faccessat(folder->shelf.descriptor, WD_UNFINISHED_MARK, F_OK, 0) != 0 ||
               wd_fail(error, WD_STORAGE_ERROR,
                       "%s holds a backup that was never finished: delete it", folder->path);
    }
    if (errno == EWOULDBLOCK) {
        forget_made(folder); /* they are the other one's now */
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
    wd_shelf_init(&folder->shelf, folder->path, limits);
    pthread_mutex_init(&folder->backup.lock, NULL);
    pthread_mutex_init(&folder->secrets_lock, NULL);
    if (!take(folder, error)) {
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
    wd_backup_end(&folder->backup);
    pthread_mutex_destroy(&folder->backup.lock);
    pthread_mutex_destroy(&folder->secrets_lock);
    wd_shelf_destroy(&folder->shelf);
    free(folder->path);
    free(folder);
}

char *wd_folder_path_of(const wd_folder *folder, const char *name, const char *suffix) {
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s/%s%s", folder->path, name, suffix);
    return (char *)path.data;
}

wd_store *wd_folder_store(wd_folder *folder, const char *name) {
    return &wd_shelf_take(&folder->shelf, name)->base;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool wd_folder_list_suffix(const wd_folder *folder, const char *suffix, wd_store_names *names,
                           wd_error *error) {
    struct dirent **entries;
    int count = scandir(folder->path, &entries, NULL, NULL);
    if (count < 0) {
        return wd_fail(error, WD_STORAGE_ERROR, "cannot list %s: %s", folder->path,
                       strerror(errno));
    }
    for (int i = 0; i < count; i++) {
        char *name = entries[i]->d_name;
        size_t length = strlen(name);
        char *end = name + length - WD_MIN(length, strlen(suffix));
        if (name[0] != '.' && strcmp(end, suffix) == 0) {
            *end = '\0';
            wd_vector_push(names, wd_strdup(name));
        }
        free(entries[i]);
    }
    free(entries);
    wd_sort(names->items, names->count, sizeof *names->items, compare_names);
    return true;
}

bool wd_folder_list(const wd_folder *folder, wd_store_names *names, wd_error *error) {
    static const char *const suffixes[] = {WD_STORE_SUFFIX, WD_STORE_SUFFIX "-wal",
                                           WD_STORE_SUFFIX "-shm",
                                           WD_STORE_SUFFIX WD_RESCUE_SUFFIX};
    bool listed = true;
    for (size_t i = 0; listed && i < WD_COUNT(suffixes); i++) {
        listed = wd_folder_list_suffix(folder, suffixes[i], names, error);
    }
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *name = names->items[i], *path = wd_folder_path_of(folder, name, WD_STORE_SUFFIX);
        bool was_dropped = !wd_file_exists(path, "") && wd_sqlite_check_absence(path, NULL);
        if (was_dropped || (kept && strcmp(names->items[kept - 1], name) == 0)) {
            free(name);
        } else {
            names->items[kept++] = name;
        }
        free(path);
    }
    names->count = kept;
    return listed;
}

static bool do_nothing(const wd_sqlite *file, void *context, wd_error *error) {
    (void)file, (void)context, (void)error;
    return true;
}

bool wd_folder_check_complete(wd_folder *folder, const char *first, wd_error *error) {
    char *first_path = wd_folder_path_of(folder, first, WD_STORE_SUFFIX);
    bool lacks_first =
        !wd_file_exists(first_path, "") && !wd_file_exists(first_path, WD_DRAFT_SUFFIX);
    wd_store_names names = {0};
    bool is_complete = wd_folder_list(folder, &names, error);
    for (size_t i = 0; is_complete && i < names.count; i++) {
        char *path = wd_folder_path_of(folder, names.items[i], WD_STORE_SUFFIX);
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

void wd_store_names_free(wd_store_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    wd_vector_free(names);
}

bool wd_folder_drop(wd_folder *folder, const char *name, wd_error *error) {
    wd_shelved *store = wd_shelf_take(&folder->shelf, name);
    bool dropped = wd_shelved_delete(store, error);
    wd_shelf_put_back(store);
    return dropped;
}

static bool write_private(const char *path, wd_bytes content) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        return false;
    }
    errno = ENOSPC; /* a short write sets none */
    bool written = write(descriptor, content.data, content.size) == (ssize_t)content.size;
    return close(descriptor) == 0 && written;
}

bool wd_folder_write_secret(const wd_folder *folder, const char *name, wd_bytes secret,
                            wd_error *error) {
    char *path = wd_folder_path_of(folder, name, "");
    char *draft = wd_folder_path_of(folder, name, ".new");
    bool written = write_private(draft, secret) && wd_file_publish(draft, path);
    if (!written) {
        wd_fail(error, WD_STORAGE_ERROR, "cannot write %s: %s", path, strerror(errno));
        (void)unlink(draft);
    }
    free(draft);
    free(path);
    return written;
}

bool wd_folder_read_secret(const wd_folder *folder, const char *name, wd_buffer *secret,
                           wd_error *error) {
    enum { MOST_BYTES = 1 << 20 };
    char *path = wd_folder_path_of(folder, name, WD_SECRET_SUFFIX);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(wd_buffer_reserve(secret, MOST_BYTES), 1, MOST_BYTES, file) : 0;
    bool read = (file && feof(file)) || wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", path,
                                                strerror(size == MOST_BYTES ? EFBIG : errno));
    secret->size += size;
    if (file) {
        (void)fclose(file);
    }
    free(path);
    return read;
}
