/* The layouts are those of sqlite.org/fileformat2.html and sqlite.org/walformat.html. */
#include "sqlite_log.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "files.h"
#include "sqlite_format.h"

enum { SECTOR_BYTES = 512, LOG_MAGIC = 0x377f0682 /* plus one if checksums are big-endian */ };

/* The log's numbers are big-endian, and the index's are native. */
typedef struct log_head {
    uint32_t magic, version, page_bytes, checkpoints, salt[2], checksum[2];
} log_head;

typedef struct log_frame {
    uint32_t page_number, pages_after_commit, salt[2], checksum[2];
    uint32_t page[WD_SQLITE_PAGE_BYTES / 4];
} log_frame;

typedef struct index_head {
    uint32_t before[4], synced_frames, between[3], salt[2], checksum[2];
} index_head;

int64_t wd_sqlite_log_bytes(int frames) {
    return (int64_t)(sizeof(log_head) + (size_t)frames * sizeof(log_frame));
}

/* SQLite keeps these files beside what a link leads to. */
static char *path_beside(const char *path, const char *suffix) {
    char *real_path = realpath(path, NULL);
    WD_CHECK(real_path || errno != ENOMEM);
    char *beside = wd_file_name(real_path ? real_path : path, suffix);
    free(real_path);
    return beside;
}

bool wd_sqlite_has_log(const char *path) {
    char *log = path_beside(path, "-wal");
    bool has = access(log, F_OK) == 0 || errno != ENOENT;
    free(log);
    return has;
}

static void add_up(uint32_t sums[2], const void *data, size_t size_bytes, bool is_big_endian) {
    const uint32_t *words = data;
    for (size_t i = 0; i < size_bytes / 4; i += 2) {
        sums[0] += (is_big_endian ? be32toh(words[i]) : le32toh(words[i])) + sums[1];
        sums[1] += (is_big_endian ? be32toh(words[i + 1]) : le32toh(words[i + 1])) + sums[0];
    }
}

static bool is_stored_as(const uint32_t sums[2], const uint32_t stored[2]) {
    return sums[0] == be32toh(stored[0]) && sums[1] == be32toh(stored[1]);
}

/* The index is written after each sync and is never synced itself, so it may be behind the log, but
 * never ahead. */
static uint32_t frames_in_index(const char *path, const log_head *log) {
    char *name = path_beside(path, "-shm");
    int descriptor = open(name, O_RDONLY | O_CLOEXEC);
    free(name);
    if (descriptor < 0) {
        return 0;
    }
    index_head index = {0};
    bool is_whole = pread(descriptor, &index, sizeof index, 0) == sizeof index;
    close(descriptor);
    uint32_t sums[2] = {0};
    add_up(sums, &index, offsetof(index_head, checksum), BYTE_ORDER == BIG_ENDIAN);
    return is_whole && memcmp(sums, index.checksum, sizeof sums) == 0 &&
                   memcmp(index.salt, log->salt, sizeof index.salt) == 0
               ? index.synced_frames
               : 0;
}

typedef struct frame_counts {
    uint64_t sound;  /* from the first on, which is what SQLite reads */
    uint64_t synced; /* at least: a commit is synced before anything is written after it */
} frame_counts;

static bool count_frames(int descriptor, const log_head *head, uint32_t sums[2],
                         frame_counts *counts) {
    log_frame *frame = wd_alloc(sizeof *frame);
    bool is_big_endian = be32toh(head->magic) & 1;
    uint64_t committed = 0;
    ssize_t size;
    for (uint64_t index = 0;; index++) {
        off_t offset = (off_t)(sizeof *head + index * sizeof *frame);
        size = pread(descriptor, frame, sizeof *frame, offset);
        if (size != sizeof *frame) {
            break;
        }
        if (memcmp(frame->salt, head->salt, sizeof head->salt) != 0) {
            continue;
        }
        add_up(sums, frame, offsetof(log_frame, salt), is_big_endian);
        add_up(sums, frame->page, sizeof frame->page, is_big_endian);
        counts->sound += counts->sound == index && is_stored_as(sums, frame->checksum);
        counts->synced = committed;
        /* The salt vouches only for its own sector. */
        bool may_be_torn = (offset + offsetof(log_frame, salt)) % SECTOR_BYTES == 0;
        committed = frame->pages_after_commit && !may_be_torn ? index + 1 : committed;
    }
    free(frame);
    return size >= 0;
}

static bool cannot(const char *verb, const char *log, wd_error *error) {
    return wd_fail(error, WD_STORAGE_ERROR, "cannot %s %s: %s", verb, log, strerror(errno));
}

static bool check_open_log(int descriptor, const char *path, const char *log, wd_error *error) {
    struct {
        log_head head;
        char more;
    } start = {0};
    const log_head *head = &start.head;
    ssize_t size = pread(descriptor, &start, sizeof start, 0);
    if (size < 0) {
        return cannot("read", log, error);
    }
    uint32_t sums[2] = {0};
    add_up(sums, head, offsetof(log_head, checksum), be32toh(head->magic) & 1);
    if ((be32toh(head->magic) & ~1U) != LOG_MAGIC || !is_stored_as(sums, head->checksum)) {
        /* The head is synced before anything follows it. */
        return (size_t)size <= sizeof *head ||
               wd_sqlite_damaged(log, "its head fails its checksum", error);
    }
    if (be32toh(head->page_bytes) != WD_SQLITE_PAGE_BYTES) {
        return true; /* another program's, as the database itself will show */
    }
    frame_counts counts = {0};
    if (!count_frames(descriptor, head, sums, &counts)) {
        return cannot("read", log, error);
    }
    uint64_t indexed = frames_in_index(path, head), synced = WD_MAX(counts.synced, indexed);
    return counts.sound >= synced || wd_fail(error, WD_STORAGE_ERROR,
                                             "%s is damaged: it held at least %" PRIu64
                                             " pages, and only the first %" PRIu64 " can be read",
                                             log, synced, counts.sound);
}

static bool rewrite_open_log(int descriptor, const char *path, const char *log, wd_error *error) {
    (void)path;
    char *block = wd_alloc(WD_SQLITE_PAGE_BYTES);
    ssize_t size;
    for (off_t offset = 0; (size = pread(descriptor, block, WD_SQLITE_PAGE_BYTES, offset)) > 0;
         offset += size) {
        errno = ENOSPC; /* a short write sets none */
        if (pwrite(descriptor, block, (size_t)size, offset) != size) {
            break;
        }
    }
    bool rewritten = (size == 0 && fdatasync(descriptor) == 0) || cannot("write", log, error);
    free(block);
    return rewritten;
}

static bool with_log(const char *path, int flags,
                     bool (*use)(int, const char *, const char *, wd_error *), wd_error *error) {
    char *log = path_beside(path, "-wal");
    int descriptor = open(log, flags | O_CLOEXEC);
    bool used = descriptor >= 0 ? use(descriptor, path, log, error)
                                : errno == ENOENT || cannot("open", log, error);
    if (descriptor >= 0) {
        close(descriptor);
    }
    free(log);
    return used;
}

bool wd_sqlite_check_log(const char *path, wd_error *error) {
    return with_log(path, O_RDONLY, check_open_log, error);
}

bool wd_sqlite_rewrite_log(const char *path, wd_error *error) {
    return with_log(path, O_RDWR, rewrite_open_log, error);
}
