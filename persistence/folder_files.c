#include "folder_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_store.h"

char *wd_path_in(const char *folder, const char *name, const char *suffix) {
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s/%s%s", folder, name, suffix);
    return (char *)path.data;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool wd_list_files(const char *folder, const char *suffix, wd_store_names *names, wd_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0) {
        return wd_fail(error, WD_STORAGE_ERROR, "cannot list %s: %s", folder, strerror(errno));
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

bool wd_list_store_files(const char *folder, wd_store_names *names, wd_error *error) {
    static const char *const suffixes[] = {WD_STORE_SUFFIX, WD_STORE_SUFFIX "-wal",
                                           WD_STORE_SUFFIX "-shm",
                                           WD_STORE_SUFFIX WD_RESCUE_SUFFIX};
    bool listed = true;
    for (size_t i = 0; listed && i < WD_COUNT(suffixes); i++) {
        listed = wd_list_files(folder, suffixes[i], names, error);
    }
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *name = names->items[i], *path = wd_path_in(folder, name, WD_STORE_SUFFIX);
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

void wd_store_names_free(wd_store_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    wd_vector_free(names);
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

bool wd_write_secret_file(const char *folder, const char *name, wd_bytes secret, wd_error *error) {
    char *path = wd_path_in(folder, name, "");
    char *draft = wd_path_in(folder, name, ".new");
    bool written = write_private(draft, secret) && wd_file_publish(draft, path);
    if (!written) {
        wd_fail(error, WD_STORAGE_ERROR, "cannot write %s: %s", path, strerror(errno));
        (void)unlink(draft);
    }
    free(draft);
    free(path);
    return written;
}

bool wd_read_secret_file(const char *folder, const char *name, wd_buffer *secret, wd_error *error) {
    enum { MOST_BYTES = 1 << 20 };
    char *path = wd_path_in(folder, name, WD_SECRET_SUFFIX);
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
