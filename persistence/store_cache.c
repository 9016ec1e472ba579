#include "store_cache.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "folder_files.h"
#include "sqlite_log.h"

#define NEVER UINT64_MAX

struct wd_cached_store {
    wd_store base; /* closing it is wd_store_cache_put_back, after closing the file */
    wd_store_cache *cache;
    char *name;
    char *path;

    pthread_mutex_t lock;
    wd_sqlite_store sqlite;

    /* Under the cache's lock. */
    size_t users;
    size_t readers;           /* while there are any, a snapshot deletes nothing */
    uint64_t last_turn;       /* when it last committed; zero while its file is closed */
    uint64_t stored_sequence; /* of its last commit; zero if none is known */
    uint64_t held_sequence;   /* the same when the hold was taken; zero if it is not held */
};

struct wd_store_cache {
    const char *path;
    int descriptor; /* the lock is on the folder itself, so that it leaves no file behind */
    wd_folder_limits limits;
    wd_folder_listener *listener; /* or NULL */
    void *listener_context;

    pthread_mutex_t place_lock; /* held while the folder is looked for, or made again */
    atomic_bool was_made_again; /* since wd_store_cache_mend last looked */

    pthread_mutex_t lock;
    wd_cached_stores stores;
    size_t open_count;
    uint64_t turn;
    bool holds_all; /* a hold is being prepared */
    uint64_t hold_lapses_ms;
};

wd_store_cache *wd_store_cache_create(const char *path, int descriptor, wd_folder_limits limits) {
    wd_store_cache *cache = WD_NEW(wd_store_cache);
    *cache = (wd_store_cache){.path = path, .descriptor = descriptor, .limits = limits};
    pthread_mutex_init(&cache->lock, NULL);
    pthread_mutex_init(&cache->place_lock, NULL);
    return cache;
}

void wd_store_cache_destroy(wd_store_cache *cache) {
    WD_CHECK(cache->stores.count == 0);
    wd_vector_free(&cache->stores);
    if (cache->descriptor >= 0) {
        close(cache->descriptor);
    }
    pthread_mutex_destroy(&cache->lock);
    pthread_mutex_destroy(&cache->place_lock);
    free(cache);
}

void wd_store_cache_set_listener(wd_store_cache *cache, wd_folder_listener *listener,
                                 void *context) {
    cache->listener = listener;
    cache->listener_context = context;
}

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* By the hold, or by a reader. */
static bool is_held(const wd_cached_store *store) {
    wd_store_cache *cache = store->cache;
    pthread_mutex_lock(&cache->lock);
    bool held = store->readers ||
                ((cache->holds_all || store->held_sequence) && now_ms() < cache->hold_lapses_ms);
    pthread_mutex_unlock(&cache->lock);
    return held;
}

/* With the store's lock. Zero says that it was deleted, which ends the hold on it. */
static void note_stored(wd_cached_store *store, uint64_t sequence) {
    pthread_mutex_lock(&store->cache->lock);
    store->stored_sequence = sequence;
    if (!sequence) {
        store->held_sequence = 0;
    }
    pthread_mutex_unlock(&store->cache->lock);
}

static bool make_folder_again(wd_store_cache *cache) {
    (void)mkdir(cache->path, 0777);
    int descriptor = open(cache->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool made = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0 &&
                wd_file_sync_parent(cache->path) &&
                dup3(descriptor, cache->descriptor, O_CLOEXEC) >= 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    cache->was_made_again |= made;
    return made;
}

/* A folder that was deleted is made again. A folder that was moved still has all the data, and
 * whatever now has its name must not be written. */
static bool check_folder(wd_store_cache *cache, wd_error *error) {
    struct stat held, named;
    pthread_mutex_lock(&cache->place_lock);
    bool is_in_place = fstat(cache->descriptor, &held) == 0 &&
                       ((stat(cache->path, &named) == 0 && named.st_ino == held.st_ino &&
                         named.st_dev == held.st_dev) ||
                        (held.st_nlink == 0 && make_folder_again(cache)));
    pthread_mutex_unlock(&cache->place_lock);
    return is_in_place || wd_fail(error, WD_STORAGE_ERROR,
                                  "the data folder %s was moved or replaced", cache->path);
}

/* Gives up the store's lock after anything that may have opened or closed its file. */
static void note_file_and_unlock(wd_cached_store *store) {
    wd_store_cache *cache = store->cache;
    if (store->sqlite.news && cache->listener) {
        cache->listener(cache->listener_context, store->name, store->sqlite.news,
                        store->sqlite.is_lost);
    }
    store->sqlite.news = NULL;
    pthread_mutex_lock(&cache->lock);
    cache->open_count -= store->last_turn != 0;
    store->last_turn = store->sqlite.file.db ? ++cache->turn : 0;
    cache->open_count += store->last_turn != 0;
    pthread_mutex_unlock(&cache->lock);
    pthread_mutex_unlock(&store->lock);
}

/* Returns the store taken and locked. Busy stores are skipped. */
static wd_cached_store *take_idlest(wd_store_cache *cache) {
    wd_cached_store *idlest = NULL;
    for (size_t i = 0; i < cache->stores.count; i++) {
        wd_cached_store *store = cache->stores.items[i];
        if (store->last_turn && (!idlest || store->last_turn < idlest->last_turn) &&
            pthread_mutex_trylock(&store->lock) == 0) {
            if (idlest) {
                pthread_mutex_unlock(&idlest->lock);
            }
            idlest = store;
        }
    }
    if (idlest) {
        idlest->users++;
        idlest->last_turn = 0;
        cache->open_count--;
    }
    return idlest;
}

/* The log is folded in by its descriptor, which a moved folder does not hinder. */
static void close_file(wd_cached_store *store) {
    if (store->sqlite.file.db && check_folder(store->cache, &(wd_error){0})) {
        wd_sqlite_store_mend(&store->sqlite);
    }
    wd_sqlite_store_rest(&store->sqlite);
}

static void close_spare_files(wd_store_cache *cache) {
    for (;;) {
        pthread_mutex_lock(&cache->lock);
        bool has_too_many = cache->open_count > cache->limits.open_stores;
        wd_cached_store *idlest = has_too_many ? take_idlest(cache) : NULL;
        pthread_mutex_unlock(&cache->lock);
        if (!idlest) {
            return;
        }
        close_file(idlest);
        pthread_mutex_unlock(&idlest->lock);
        wd_store_cache_put_back(idlest);
    }
}

static bool store_commit(wd_store *base, const wd_store_commit *commit, wd_error *error) {
    wd_cached_store *store = (wd_cached_store *)base;
    pthread_mutex_lock(&store->lock);
    const wd_folder_limits *limits = is_held(store) ? NULL : &store->cache->limits;
    bool stored = check_folder(store->cache, error) &&
                  wd_sqlite_store_commit(&store->sqlite, commit, limits, error);
    base->is_short_of_space = wd_sqlite_store_is_short_of_space(&store->sqlite);
    if (stored) {
        note_stored(store, commit->sequence);
    }
    note_file_and_unlock(store);
    close_spare_files(store->cache);
    return stored;
}

static bool store_load(wd_store *base, wd_store_reader *reader, void *context,
                       uint64_t *last_sequence, wd_error *error) {
    wd_cached_store *store = (wd_cached_store *)base;
    pthread_mutex_lock(&store->lock);
    bool loaded = wd_sqlite_store_load(&store->sqlite, reader, context, last_sequence, error);
    base->may_be_behind = store->sqlite.is_copy;
    base->is_short_of_space = wd_sqlite_store_is_short_of_space(&store->sqlite);
    note_file_and_unlock(store);
    return loaded;
}

static void store_close(wd_store *base) {
    wd_cached_store *store = (wd_cached_store *)base;
    pthread_mutex_lock(&store->lock);
    close_file(store);
    note_file_and_unlock(store);
    wd_store_cache_put_back(store);
}

static wd_cached_store *add(wd_store_cache *cache, const char *name) {
    static const wd_store_ops ops = {store_load, store_commit, store_close};
    wd_cached_store *store = WD_NEW(wd_cached_store);
    store->base.ops = &ops;
    store->cache = cache;
    store->name = wd_strdup(name);
    store->sqlite.file.path = store->path = wd_path_in(cache->path, name, WD_STORE_SUFFIX);
    pthread_mutex_init(&store->lock, NULL);
    wd_vector_push(&cache->stores, store);
    return store;
}

/* The count of stores, if it is not there. */
static size_t index_of(const wd_store_cache *cache, const char *name) {
    size_t index = 0;
    while (index < cache->stores.count && strcmp(cache->stores.items[index]->name, name) != 0) {
        index++;
    }
    return index;
}

wd_cached_store *wd_store_cache_take(wd_store_cache *cache, const char *name) {
    pthread_mutex_lock(&cache->lock);
    size_t index = index_of(cache, name);
    wd_cached_store *store =
        index < cache->stores.count ? cache->stores.items[index] : add(cache, name);
    store->users++;
    pthread_mutex_unlock(&cache->lock);
    return store;
}

void wd_store_cache_put_back(wd_cached_store *store) {
    wd_store_cache *cache = store->cache;
    pthread_mutex_lock(&cache->lock);
    if (--store->users == 0) {
        size_t index = index_of(cache, store->name);
        cache->stores.items[index] = cache->stores.items[--cache->stores.count];
        pthread_mutex_destroy(&store->lock);
        free(store->name);
        free(store->path);
        free(store);
    }
    pthread_mutex_unlock(&cache->lock);
}

wd_store *wd_cached_store_interface(wd_cached_store *store) {
    return &store->base;
}

const char *wd_cached_store_name(const wd_cached_store *store) {
    return store->name;
}

const char *wd_cached_store_path(const wd_cached_store *store) {
    return store->path;
}

void wd_cached_store_begin_reading(wd_cached_store *store) {
    pthread_mutex_lock(&store->cache->lock);
    store->readers++;
    pthread_mutex_unlock(&store->cache->lock);
}

void wd_cached_store_end_reading(wd_cached_store *store) {
    pthread_mutex_lock(&store->cache->lock);
    store->readers--;
    pthread_mutex_unlock(&store->cache->lock);
}

bool wd_cached_store_visit(wd_cached_store *store, wd_sqlite_visitor *visitor, void *context,
                           wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool visited = wd_sqlite_store_visit(&store->sqlite, visitor, context, error);
    pthread_mutex_unlock(&store->lock);
    return visited;
}

bool wd_cached_store_delete(wd_cached_store *store, wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool deleted = wd_sqlite_store_delete(&store->sqlite, error);
    if (deleted) {
        note_stored(store, 0);
    }
    note_file_and_unlock(store);
    return deleted;
}

bool wd_cached_store_delete_point(wd_cached_store *store, const char *label, wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool deleted = check_folder(store->cache, error) &&
                   wd_sqlite_store_delete_point(&store->sqlite, label, is_held(store), error);
    note_file_and_unlock(store);
    return deleted;
}

/* Busy stores are skipped, since a commit checks its own files. */
bool wd_store_cache_mend(wd_store_cache *cache) {
    wd_cached_stores open = {0};
    bool is_in_place = check_folder(cache, &(wd_error){0});
    bool are_all_gone = atomic_exchange(&cache->was_made_again, false);
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; is_in_place && i < cache->stores.count; i++) {
        if (cache->stores.items[i]->last_turn || are_all_gone) {
            cache->stores.items[i]->users++;
            wd_vector_push(&open, cache->stores.items[i]);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    for (size_t i = 0; i < open.count; i++) {
        wd_cached_store *store = open.items[i];
        if (pthread_mutex_trylock(&store->lock) == 0) {
            wd_sqlite_store_mend(&store->sqlite);
            if (store->sqlite.file.db) {
                pthread_mutex_unlock(&store->lock);
            } else {
                note_file_and_unlock(store);
            }
        }
        wd_store_cache_put_back(store);
    }
    wd_vector_free(&open);
    return is_in_place;
}

/* ---- Holding every store as of one instant ---- */

void wd_store_cache_prepare_hold(wd_store_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    cache->holds_all = true;
    cache->hold_lapses_ms = NEVER;
    pthread_mutex_unlock(&cache->lock);
}

static bool learn_last_sequence(const wd_sqlite *file, void *context, wd_error *error) {
    wd_cached_store *store = context;
    wd_sqlite_cursor present;
    if (!(store->sqlite.file.db || wd_sqlite_check_log(file->path, error)) ||
        !wd_sqlite_present(file, &present, error)) {
        return false;
    }
    note_stored(store, present.last_sequence);
    return true;
}

/* A commit is noted before its caller hears of it, so nothing can yet have followed from one that
 * is left out here. */
static void hold_now(wd_store_cache *cache, wd_cached_stores *held) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->stores.count; i-- > 0;) {
        wd_cached_store *store = cache->stores.items[i];
        if (store->stored_sequence) {
            store->held_sequence = store->stored_sequence;
            store->users++;
            wd_vector_push(held, store);
        }
    }
    cache->holds_all = false;
    pthread_mutex_unlock(&cache->lock);
}

/* The visits also wait out any snapshot that began before the hold was prepared. */
bool wd_store_cache_hold(wd_store_cache *cache, const wd_store_names *names, wd_cached_stores *held,
                         wd_error *error) {
    wd_cached_stores taken = {0};
    bool learnt = true;
    for (size_t i = 0; learnt && i < names->count; i++) {
        wd_cached_store *store = wd_store_cache_take(cache, names->items[i]);
        wd_vector_push(&taken, store);
        learnt = wd_cached_store_visit(store, learn_last_sequence, store, error);
    }
    hold_now(cache, held);
    for (size_t i = 0; i < taken.count; i++) {
        wd_store_cache_put_back(taken.items[i]);
    }
    wd_vector_free(&taken);
    return learnt;
}

void wd_store_cache_let_hold_lapse(wd_store_cache *cache, uint64_t after_seconds) {
    pthread_mutex_lock(&cache->lock);
    cache->hold_lapses_ms = now_ms() + after_seconds * 1000;
    pthread_mutex_unlock(&cache->lock);
}

bool wd_store_cache_renew_hold(wd_store_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    bool holds = now_ms() < cache->hold_lapses_ms;
    if (holds) {
        cache->hold_lapses_ms = NEVER;
    }
    pthread_mutex_unlock(&cache->lock);
    return holds;
}

uint64_t wd_cached_store_held_sequence(const wd_cached_store *store) {
    pthread_mutex_lock(&store->cache->lock);
    uint64_t sequence = store->held_sequence;
    pthread_mutex_unlock(&store->cache->lock);
    return sequence;
}

void wd_cached_store_release(wd_cached_store *store) {
    pthread_mutex_lock(&store->cache->lock);
    store->held_sequence = 0;
    pthread_mutex_unlock(&store->cache->lock);
    wd_store_cache_put_back(store);
}
