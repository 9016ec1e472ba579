#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

bool wd_file_sync(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    /* EINVAL is a file system that has no way to sync a folder. */
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    close(descriptor);
    return synced;
}

bool wd_file_sync_parent(const char *path) {
    char *copy = wd_strdup(path);
    bool synced = wd_file_sync(dirname(copy));
    free(copy);
    return synced;
}

bool wd_file_publish(const char *draft, const char *path) {
    return wd_file_sync(draft) && rename(draft, path) == 0 && wd_file_sync_parent(path);
}

uint64_t wd_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool wd_file_exists(const char *stem, const char *suffix) {
    char *path = wd_file_name(stem, suffix);
    bool exists = lstat(path, &(struct stat){0}) == 0;
    free(path);
    return exists;
}

char *wd_file_name(const char *stem, const char *suffix) {
    wd_buffer name = {0};
    wd_buffer_printf(&name, "%s%s", stem, suffix);
    return (char *)name.data;
}
