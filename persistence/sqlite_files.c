#include "sqlite_files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "files.h"

static struct stat status_of(const char *stem, const char *suffix) {
    char *path = wd_file_name(stem, suffix);
    struct stat status;
    if (stat(path, &status) != 0) {
        status = (struct stat){0};
    }
    free(path);
    return status;
}

/* An open file's time changes with each commit, too often to show another program's write. */
wd_sqlite_files wd_sqlite_files_of(const wd_sqlite *file) {
    const char *real_path = file->db ? sqlite3_db_filename(file->db, NULL) : file->path;
    struct stat status = status_of(file->path, ""), log = status_of(real_path, "-wal");
    const int64_t marks[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return (wd_sqlite_files){
        .inode = status.st_ino,
        .log_inode = log.st_ino,
        .index_inode = status_of(real_path, "-shm").st_ino,
        .log_bytes = (uint64_t)log.st_size,
        .content_hash = file->db ? wd_stamp_read(file).checksum : XXH3_64bits(marks, sizeof marks),
    };
}

bool wd_sqlite_remove_beside(const char *path, const char *suffix) {
    char *beside = wd_file_name(path, suffix);
    bool removed = unlink(beside) == 0 || errno == ENOENT;
    free(beside);
    return removed;
}

bool wd_sqlite_remove_log(const char *path) {
    return wd_sqlite_remove_beside(path, "-wal") && wd_sqlite_remove_beside(path, "-shm");
}

static bool set_aside(const char *path, const char *suffix, const char *aside) {
    char *from = wd_file_name(path, suffix), *to = wd_file_name(aside, suffix);
    bool moved = rename(from, to) == 0 || errno == ENOENT;
    free(from);
    free(to);
    return moved;
}

bool wd_sqlite_take_place(const char *rescue, const char *path, wd_error *error) {
    wd_buffer name = {0};
    for (unsigned number = 1; !name.size || wd_file_exists((char *)name.data, "") ||
                              wd_file_exists((char *)name.data, "-wal");
         number++) {
        name.size = 0;
        wd_buffer_printf(&name, "%s.replaced-%u", path, number);
    }
    const char *aside = (char *)name.data;
    bool taken = (wd_file_sync(rescue) && set_aside(path, "", aside) &&
                  set_aside(path, "-wal", aside) && wd_sqlite_remove_log(path) &&
                  wd_file_sync_parent(path) && wd_file_publish(rescue, path)) ||
                 wd_fail(error, WD_STORAGE_ERROR, "cannot make %s: %s", path, strerror(errno));
    wd_buffer_free(&name);
    return taken;
}
