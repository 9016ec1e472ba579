#include "sqlite_stamp.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

enum { STAMP_OFFSET = 4096, LEEWAY_SECONDS = 2 };

static uint64_t checksum_of(const wd_stamp *stamp) {
    return XXH3_64bits(stamp, offsetof(wd_stamp, checksum));
}

/* An inode's number is used again, so its birth counts too. Zero if there is no such file. */
static uint64_t identity_of(const char *path, uint64_t *changed_unix_seconds) {
    struct statx status = {0};
    if (!path || statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME | STATX_CTIME, &status) != 0) {
        return 0;
    }
    *changed_unix_seconds = (uint64_t)status.stx_ctime.tv_sec;
    const uint64_t parts[] = {status.stx_ino, (uint64_t)status.stx_btime.tv_sec,
                              status.stx_btime.tv_nsec};
    return XXH3_64bits(parts, sizeof parts);
}

wd_stamp wd_stamp_read(const wd_sqlite *file) {
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    wd_stamp stamp;
    bool is_sound =
        bytes->pMethods->xRead(bytes, &stamp, sizeof stamp, STAMP_OFFSET) == SQLITE_OK &&
        stamp.checksum == checksum_of(&stamp);
    return is_sound ? stamp : (wd_stamp){0};
}

void wd_stamp_write(const wd_sqlite *file, const char *path, uint64_t sequence) {
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    wd_stamp stamp = {sequence, identity_of(path, &(uint64_t){0}), (uint64_t)time(NULL), 0};
    stamp.checksum = checksum_of(&stamp);
    (void)bytes->pMethods->xWrite(bytes, &stamp, sizeof stamp, STAMP_OFFSET);
}

/* Version 1 wrote no stamps. */
bool wd_stamp_shows_copy(const wd_sqlite *file, wd_stamp stamp) {
    uint64_t changed_unix_seconds = 0;
    return (stamp.checksum || file->version > 1) &&
           (identity_of(file->path, &changed_unix_seconds) != stamp.file_identity ||
            changed_unix_seconds > stamp.unix_seconds + LEEWAY_SECONDS);
}
