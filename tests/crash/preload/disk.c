/* Stands between a program and the folder that FAULT_ROOT names. It fails calls as the panel says,
 * and appends each change to the file FAULT_TRACE, from which rig/disk.py works out what a power
 * cut could leave. It lies below SQLite's VFS, so it also sees what is done outside SQLite.
 *
 * A sync is only recorded: it is the trace that says what has reached the disk. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "panel.h"

enum { MOST_DESCRIPTORS = 1024, INDEX_HEAD_BYTES = 136, SECTOR_BYTES = 512 };
typedef enum change { CREATE, MKDIR, RENAME, UNLINK, WRITE, TRUNCATE, SYNC, FAILED_SYNC } change;

typedef struct open_file {
    _Atomic uint64_t inode; /* zero for what is outside the folder */
    bool is_index;          /* a -shm file, which SQLite changes through a mapping */
    char index_head[INDEX_HEAD_BYTES];
} open_file;

static open_file files[MOST_DESCRIPTORS];
static int highest_descriptor, trace = -1;
static const char *root;

/* Keeps the trace in the order in which things happened. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void open_trace(void) {
    const char *path = getenv("FAULT_TRACE");
    trace = path ? REAL(open)(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    root = getenv("FAULT_ROOT");
}

static bool is_ours(const char *path) {
    return panel && root && strncmp(path, root, strlen(root)) == 0;
}

static uint64_t inode_of(int descriptor) {
    return descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? files[descriptor].inode : 0;
}

static void append(change kind, uint64_t inode, uint64_t offset, const void *data, size_t size) {
    uint64_t head[] = {kind, inode, offset, size};
    struct iovec pieces[] = {{head, sizeof head}, {(void *)data, size}};
    if (trace >= 0 && writev(trace, pieces, 2) != (ssize_t)(sizeof head + size)) {
        abort();
    }
}

static void append_path(change kind, uint64_t inode, const char *path) {
    append(kind, inode, 0, path, strlen(path));
}

/* A test takes this lock before it kills the program, so that no change is left out of the trace.
 */
static void lock_trace(int operation) {
    while (trace >= 0 && flock(trace, operation) != 0 && errno == EINTR) {
    }
}

static void begin(void) {
    pthread_mutex_lock(&turn);
    lock_trace(LOCK_EX);
    for (int descriptor = 0; descriptor <= highest_descriptor; descriptor++) {
        open_file *file = &files[descriptor];
        char head[INDEX_HEAD_BYTES];
        if (file->inode && file->is_index &&
            REAL(pread64)(descriptor, head, sizeof head, 0) == sizeof head &&
            memcmp(head, file->index_head, sizeof head) != 0) {
            memcpy(file->index_head, head, sizeof head);
            append(WRITE, file->inode, 0, head, sizeof head);
        }
    }
}

static int end(int result) {
    lock_trace(LOCK_UN);
    pthread_mutex_unlock(&turn);
    return result;
}

static int refuse(int cause) {
    errno = cause;
    return -1;
}

static int open_ours(const char *path, int flags, mode_t mode) {
    bool is_new = (flags & O_CREAT) && access(path, F_OK) != 0;
    if (is_new && panel->is_full) {
        return refuse(ENOSPC);
    }
    int descriptor = panel_fails(FAULT_OPEN) ? refuse(EMFILE) : REAL(open)(path, flags, mode);
    struct stat status;
    if (descriptor < 0) {
        return -1;
    }
    if (descriptor >= MOST_DESCRIPTORS || fstat(descriptor, &status) != 0) {
        abort();
    }
    files[descriptor] = (open_file){status.st_ino, strstr(path, "-shm") != NULL, {0}};
    highest_descriptor = descriptor > highest_descriptor ? descriptor : highest_descriptor;
    if (is_new) {
        append_path(CREATE, status.st_ino, path);
    } else if (flags & O_TRUNC) {
        append(TRUNCATE, status.st_ino, 0, NULL, 0);
    }
    return descriptor;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!is_ours(path)) {
        return REAL(open)(path, flags, mode);
    }
    begin();
    return end(open_ours(path, flags, mode));
}

int close(int descriptor) {
    if (inode_of(descriptor)) {
        begin();
        files[descriptor].inode = 0;
        end(0);
    }
    return REAL(close)(descriptor);
}

ssize_t pread64(int descriptor, void *into, size_t size, off64_t offset) {
    return inode_of(descriptor) && panel_fails(FAULT_READ)
               ? refuse(EIO)
               : REAL(pread64)(descriptor, into, size, offset);
}

/* A write that fails has been half done. */
static int write_ours(int descriptor, const void *data, size_t size, off64_t offset) {
    struct stat status;
    if (panel->is_full && fstat(descriptor, &status) == 0 &&
        offset + (off64_t)size > status.st_size) {
        return refuse(ENOSPC);
    }
    bool fails = panel_fails(FAULT_WRITE);
    off64_t middle = (offset + (off64_t)size / 2) / SECTOR_BYTES * SECTOR_BYTES;
    size_t half = middle > offset ? (size_t)(middle - offset) : 0;
    ssize_t written = REAL(pwrite64)(descriptor, data, fails ? half : size, offset);
    if (written > 0) {
        append(WRITE, inode_of(descriptor), (uint64_t)offset, data, (size_t)written);
    }
    return fails ? refuse(EIO) : (int)written;
}

ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset) {
    if (!inode_of(descriptor)) {
        return REAL(pwrite64)(descriptor, data, size, offset);
    }
    begin();
    return end(write_ours(descriptor, data, size, offset));
}

ssize_t write(int descriptor, const void *data, size_t size) {
    if (!inode_of(descriptor)) {
        return REAL(write)(descriptor, data, size);
    }
    ssize_t written = pwrite64(descriptor, data, size, lseek(descriptor, 0, SEEK_CUR));
    return written < 0 || lseek(descriptor, written, SEEK_CUR) < 0 ? -1 : written;
}

int ftruncate64(int descriptor, off64_t size) {
    if (!inode_of(descriptor)) {
        return REAL(ftruncate64)(descriptor, size);
    }
    begin();
    int result = panel_fails(FAULT_WRITE) ? refuse(EIO) : REAL(ftruncate64)(descriptor, size);
    if (result == 0) {
        append(TRUNCATE, inode_of(descriptor), (uint64_t)size, NULL, 0);
    }
    return end(result);
}

int fsync(int descriptor) {
    if (!inode_of(descriptor)) {
        return REAL(fsync)(descriptor);
    }
    if (panel->sync_us) {
        usleep((useconds_t)panel->sync_us);
    }
    begin();
    bool fails = panel_fails(FAULT_SYNC);
    append(fails ? FAILED_SYNC : SYNC, inode_of(descriptor), 0, NULL, 0);
    return end(fails ? refuse(EIO) : 0);
}

int mkdir(const char *path, mode_t mode) {
    if (!is_ours(path)) {
        return REAL(mkdir)(path, mode);
    }
    begin();
    struct stat status;
    int result = panel_fails(FAULT_NAME) ? refuse(EIO) : REAL(mkdir)(path, mode);
    if (result == 0 && stat(path, &status) == 0) {
        append_path(MKDIR, status.st_ino, path);
    }
    return end(result);
}

static int remove_with(int (*call)(const char *), const char *path) {
    if (!is_ours(path)) {
        return call(path);
    }
    begin();
    int result = panel_fails(FAULT_NAME) ? refuse(EIO) : call(path);
    if (result == 0) {
        append_path(UNLINK, 0, path);
    }
    return end(result);
}

int unlink(const char *path) {
    return remove_with(REAL(unlink), path);
}

int rmdir(const char *path) {
    return remove_with(REAL(rmdir), path);
}

int rename(const char *from, const char *to) {
    if (!is_ours(from)) {
        return REAL(rename)(from, to);
    }
    begin();
    char both[8192];
    (void)snprintf(both, sizeof both, "%s\n%s", from, to);
    int result = panel_fails(FAULT_NAME) ? refuse(EIO) : REAL(rename)(from, to);
    if (result == 0) {
        append_path(RENAME, 0, both);
    }
    return end(result);
}

/* The same calls by their other names. */
int open64(const char *path, int flags, ...) __attribute__((alias("open")));
ssize_t pread(int descriptor, void *into, size_t size, off_t offset)
    __attribute__((alias("pread64")));
ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
    __attribute__((alias("pwrite64")));
int ftruncate(int descriptor, off_t size) __attribute__((alias("ftruncate64")));
int fdatasync(int descriptor) __attribute__((alias("fsync")));
