#include "watch.h"

#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "log.h"

enum { PAUSE_MS = 150, MOST_ENTRIES = 20000 };

/* What editors and tools leave beside a game; 4913 is Vim's probe. */
static const char *const ignored[] = {".*",    "*~",    "#*#",          "4913",     "*.log",
                                      "*.tmp", "*.swp", "node_modules", "nohup.out"};

struct wd_watch {
    const wd_game_folder *game;
    wd_coordinator *coordinator;
    struct stat own_files[3]; /* the data folder and the two outputs, which a reload changes */
    uint64_t loaded, previous, latest; /* fingerprints */
    bool too_many;

    uv_timer_t timer;
    uv_work_t work;
    bool looking, stopping;
};

static bool is_ignored(const wd_watch *watch, const FTSENT *entry) {
    for (size_t i = 0; i < WD_COUNT(ignored); i++) {
        if (fnmatch(ignored[i], entry->fts_name, 0) == 0) {
            return true;
        }
    }
    for (size_t i = 0; i < WD_COUNT(watch->own_files); i++) {
        if (entry->fts_statp->st_ino == watch->own_files[i].st_ino &&
            entry->fts_statp->st_dev == watch->own_files[i].st_dev) {
            return true;
        }
    }
    /* The data folder may be the game's own. */
    return fnmatch("*.sqlite*", entry->fts_name, 0) == 0;
}

static uint64_t fingerprint_of(const FTSENT *file) {
    const struct stat *status = file->fts_statp;
    const uint64_t facts[] = {status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(file->fts_path, file->fts_pathlen,
                                XXH3_64bits(facts, sizeof facts));
}

static void look(uv_work_t *work) {
    wd_watch *watch = work->data;
    FTS *walk = fts_open((char *[]){(char *)watch->game->path, NULL}, FTS_LOGICAL, NULL);
    size_t count = 0;
    watch->latest = 0;
    for (FTSENT *entry; walk && count < MOST_ENTRIES && (entry = fts_read(walk)); count++) {
        if (entry->fts_level == FTS_ROOTLEVEL) {
            continue;
        }
        if (entry->fts_info == FTS_D && is_ignored(watch, entry)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && !is_ignored(watch, entry)) {
            watch->latest += fingerprint_of(entry);
        }
    }
    if (walk) {
        fts_close(walk);
    }
    if (count == MOST_ENTRIES && !watch->too_many) {
        watch->too_many = true;
        wd_log(WD_LOG_WARN, NULL, "--watch sees only the first %d files in %s", MOST_ENTRIES,
               watch->game->path);
    }
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

static void on_timer(uv_timer_t *timer);

static void on_looked(uv_work_t *work, int status) {
    (void)status;
    wd_watch *watch = work->data;
    watch->looking = false;
    if (watch->stopping) {
        wd_watch_stop(watch);
        return;
    }
    if (watch->latest != watch->loaded && watch->latest == watch->previous) {
        watch->loaded = watch->latest;
        wd_coordinator_reload(watch->coordinator, watch->game);
    }
    watch->previous = watch->latest;
    uv_timer_start(&watch->timer, on_timer, PAUSE_MS, 0);
}

static void on_timer(uv_timer_t *timer) {
    wd_watch *watch = timer->data;
    watch->looking = true;
    WD_CHECK(uv_queue_work(timer->loop, &watch->work, look, on_looked) == 0);
}

wd_watch *wd_watch_start(uv_loop_t *loop, const wd_game_folder *game, const char *data_folder,
                         wd_coordinator *coordinator) {
    wd_watch *watch = WD_NEW(wd_watch);
    watch->game = game;
    watch->coordinator = coordinator;
    (void)stat(data_folder, &watch->own_files[0]);
    (void)fstat(STDOUT_FILENO, &watch->own_files[1]);
    (void)fstat(STDERR_FILENO, &watch->own_files[2]);
    uv_timer_init(loop, &watch->timer);
    watch->timer.data = watch->work.data = watch;
    look(&watch->work);
    watch->loaded = watch->previous = watch->latest;
    uv_timer_start(&watch->timer, on_timer, PAUSE_MS, 0);
    return watch;
}

void wd_watch_stop(wd_watch *watch) {
    watch->stopping = true;
    if (!watch->looking) {
        uv_close((uv_handle_t *)&watch->timer, on_closed);
    }
}
