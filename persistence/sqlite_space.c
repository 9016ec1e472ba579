#include "sqlite_space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_log.h"

enum {
    RESERVE_BYTES = 1 << 20,
    RESERVE_PAGES = RESERVE_BYTES / WD_SQLITE_PAGE_BYTES,
    LONGEST_STEP = 256,

    /* Moving a page or deleting a row logs that page and a few that point to it. */
    LOGGED_PAGES_FOR_EACH = 6,
};

static const char blank_page[WD_SQLITE_PAGE_BYTES];

/* UINT64_MAX if the disk does not tell. */
static uint64_t free_bytes(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

bool wd_space_is_short(const char *path) {
    uint64_t size_bytes = wd_file_size(path);
    struct rlimit largest;
    return free_bytes(path) / 2 < size_bytes ||
           (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur / 3 < size_bytes);
}

bool wd_space_ran_out(const wd_sqlite *file) {
    int cause = errno;
    return (file->db && sqlite3_errcode(file->db) == SQLITE_FULL) || cause == ENOSPC ||
           cause == EDQUOT || cause == EFBIG || free_bytes(file->path) < RESERVE_BYTES;
}

static bool check_call(const wd_sqlite *file, int status, wd_error *error) {
    return status == SQLITE_OK || wd_fail(error, WD_STORAGE_ERROR, "%s: %s (%s)", file->path,
                                          sqlite3_errstr(status), strerror(errno));
}

/* The size that the database has, and the size that its file has. */
static bool measure(const wd_sqlite *file, int64_t *needed_bytes, sqlite3_int64 *size_bytes,
                    wd_error *error) {
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    uint64_t pages = 0;
    bool measured = wd_sqlite_number(file, "PRAGMA page_count", &pages, error) &&
                    check_call(file, bytes->pMethods->xFileSize(bytes, size_bytes), error);
    *needed_bytes = (int64_t)pages * WD_SQLITE_PAGE_BYTES;
    return measured;
}

bool wd_space_claim(const wd_sqlite *file, wd_error *error) {
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    int64_t needed_bytes;
    sqlite3_int64 size_bytes = 0;
    bool claimed = measure(file, &needed_bytes, &size_bytes, error);
    for (; claimed && size_bytes < needed_bytes; size_bytes += WD_SQLITE_PAGE_BYTES) {
        claimed = check_call(
            file, bytes->pMethods->xWrite(bytes, blank_page, sizeof blank_page, size_bytes), error);
    }
    return claimed;
}

/* A commit that failed may have left the file longer than it need be. */
static bool cut_to_size(const wd_sqlite *file, wd_error *error) {
    sqlite3_file *bytes = wd_sqlite_bytes(file);
    int64_t needed_bytes;
    sqlite3_int64 size_bytes = 0;
    return measure(file, &needed_bytes, &size_bytes, error) &&
           (size_bytes <= needed_bytes ||
            check_call(file, bytes->pMethods->xTruncate(bytes, needed_bytes), error));
}

/* wd_sqlite_check_log takes a commit that anything follows for a synced one, so what an unfinished
 * commit left must go before the next begins. */
static bool cut_log(const wd_sqlite *file, int frames, wd_error *error) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(file->db, NULL, SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    return check_call(file, log->pMethods->xTruncate(log, wd_sqlite_log_bytes(frames)), error) &&
           check_call(file, log->pMethods->xSync(log, SQLITE_SYNC_NORMAL), error);
}

bool wd_space_empty_log(const wd_sqlite *file, bool *is_done, wd_error *error) {
    int frames = -1;
    sqlite3_busy_timeout(file->db, 0);
    int status =
        sqlite3_wal_checkpoint_v2(file->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, &frames, NULL);
    *is_done = status == SQLITE_OK;
    bool ok = *is_done                ? cut_to_size(file, error)
              : status == SQLITE_BUSY ? frames < 0 || cut_log(file, frames, error)
                                      : wd_sqlite_fail(file, error);
    sqlite3_busy_timeout(file->db, WD_SQLITE_BUSY_WAIT_MS);
    return ok;
}

static int step_length(const wd_sqlite *file) {
    uint64_t fits = free_bytes(file->path) / WD_SQLITE_PAGE_BYTES / LOGGED_PAGES_FOR_EACH;
    return (int)WD_MIN(WD_MAX(fits, 1), LONGEST_STEP);
}

bool wd_space_delete_unkept(const wd_sqlite *file, wd_error *error) {
    _Static_assert(WD_MOST_PARTS == 1 << 20, "the statement below shifts by 20");
    bool ok = true;
    for (bool has_more = true; ok && has_more;) {
        char sql[256];
        (void)snprintf(sql, sizeof sql,
                       "DELETE FROM parts WHERE id IN (SELECT id FROM parts"
                       " WHERE id < (SELECT max(sequence) FROM snapshots) << 20"
                       " AND id >> 20 NOT IN (SELECT sequence FROM snapshots) LIMIT %d)",
                       step_length(file));
        ok = wd_sqlite_run(file, sql, error);
        has_more = sqlite3_changes(file->db) > 0;
        ok = ok && wd_space_empty_log(file, &(bool){false}, error);
    }
    return ok;
}

/* Zero if it cannot be read, which the next write will report. */
static uint64_t pragma(const wd_sqlite *file, const char *sql) {
    uint64_t number = 0;
    wd_sqlite_number(file, sql, &number, &(wd_error){0});
    return number;
}

bool wd_space_is_wasted(const wd_sqlite *file) {
    uint64_t unused = pragma(file, "PRAGMA freelist_count");
    return unused >= RESERVE_PAGES && unused > pragma(file, "PRAGMA page_count") / 4;
}

bool wd_space_make_shrinkable(const wd_sqlite *file, uint64_t most_bytes, wd_error *error) {
    uint64_t used_bytes = WD_SQLITE_PAGE_BYTES * (pragma(file, "PRAGMA page_count") -
                                                  pragma(file, "PRAGMA freelist_count"));
    /* SQLite writes it to a temporary file, and from there to the log. */
    return pragma(file, "PRAGMA auto_vacuum") || used_bytes > most_bytes ||
           2 * used_bytes + RESERVE_BYTES > free_bytes(file->path) ||
           (wd_sqlite_run(file, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", error) &&
            wd_space_empty_log(file, &(bool){false}, error));
}

bool wd_space_give_back(const wd_sqlite *file, uint64_t most_seconds, wd_error *error) {
    time_t began = time(NULL);
    bool goes_on = false; /* the file shrinks only when the log is emptied */
    bool ok = wd_space_empty_log(file, &goes_on, error) &&
              (!goes_on || wd_space_make_shrinkable(file, UINT64_MAX, error));
    while (ok && goes_on && (uint64_t)(time(NULL) - began) <= most_seconds &&
           pragma(file, "PRAGMA auto_vacuum") && pragma(file, "PRAGMA freelist_count")) {
        char sql[64];
        (void)snprintf(sql, sizeof sql, "PRAGMA incremental_vacuum(%d)", step_length(file));
        ok = wd_sqlite_run(file, sql, error) && wd_space_empty_log(file, &goes_on, error);
    }
    return ok;
}

static char *reserve_beside(const char *path) {
    wd_buffer name = {0};
    wd_buffer_printf(&name, "%.*s/reserve", (int)(strrchr(path, '/') - path), path);
    return (char *)name.data;
}

void wd_space_keep_reserve(const char *path) {
    char *reserve = reserve_beside(path);
    off_t size_bytes = (off_t)wd_file_size(reserve);
    int descriptor = size_bytes < RESERVE_BYTES && wd_file_size(path) >= RESERVE_BYTES
                         ? open(reserve, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                         : -1;
    while (descriptor >= 0 && size_bytes < RESERVE_BYTES &&
           pwrite(descriptor, blank_page, sizeof blank_page, size_bytes) == sizeof blank_page) {
        size_bytes += WD_SQLITE_PAGE_BYTES;
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    free(reserve);
}

void wd_space_spend_reserve(const char *path) {
    char *reserve = reserve_beside(path);
    (void)unlink(reserve);
    free(reserve);
}
