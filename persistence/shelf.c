#include "shelf.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"

void wd_shelf_init(wd_shelf *shelf, const char *path, wd_folder_limits limits) {
    *shelf = (wd_shelf){.path = path, .descriptor = -1, .limits = limits};
    pthread_mutex_init(&shelf->lock, NULL);
    pthread_mutex_init(&shelf->place_lock, NULL);
}

void wd_shelf_destroy(wd_shelf *shelf) {
    WD_CHECK(shelf->stores.count == 0);
    wd_vector_free(&shelf->stores);
    if (shelf->descriptor >= 0) {
        close(shelf->descriptor);
    }
    pthread_mutex_destroy(&shelf->lock);
    pthread_mutex_destroy(&shelf->place_lock);
}

static bool make_folder_again(wd_shelf *shelf) {
    (void)mkdir(shelf->path, 0777);
    int descriptor = open(shelf->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool made = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0 &&
                wd_file_sync_parent(shelf->path) &&
                dup3(descriptor, shelf->descriptor, O_CLOEXEC) >= 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    shelf->was_made_again |= made;
    return made;
}

/* One that was deleted is made again. One that was moved still has everything, and what has its
 * name now is not ours to write. */
static bool check_folder(wd_shelf *shelf, wd_error *error) {
    struct stat held, named;
    pthread_mutex_lock(&shelf->place_lock);
    bool is_in_place = fstat(shelf->descriptor, &held) == 0 &&
                       ((stat(shelf->path, &named) == 0 && named.st_ino == held.st_ino &&
                         named.st_dev == held.st_dev) ||
                        (held.st_nlink == 0 && make_folder_again(shelf)));
    pthread_mutex_unlock(&shelf->place_lock);
    return is_in_place || wd_fail(error, WD_STORAGE_ERROR,
                                  "the data folder %s was moved or replaced", shelf->path);
}

/* Gives up the store's lock after anything that may have opened or closed its file. */
static void note_file_and_unlock(wd_shelved *store) {
    wd_shelf *shelf = store->shelf;
    if (store->sqlite.news && shelf->listener) {
        shelf->listener(shelf->listener_context, store->name, store->sqlite.news,
                        store->sqlite.is_lost);
    }
    store->sqlite.news = NULL;
    pthread_mutex_lock(&shelf->lock);
    shelf->open_count -= store->last_turn != 0;
    store->last_turn = store->sqlite.file.db ? ++shelf->turn : 0;
    shelf->open_count += store->last_turn != 0;
    pthread_mutex_unlock(&shelf->lock);
    pthread_mutex_unlock(&store->lock);
}

/* Gives it taken and locked. One that is busy is passed over. */
static wd_shelved *take_idlest(wd_shelf *shelf) {
    wd_shelved *idlest = NULL;
    for (size_t i = 0; i < shelf->stores.count; i++) {
        wd_shelved *store = shelf->stores.items[i];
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
        shelf->open_count--;
    }
    return idlest;
}

/* The log is folded in by its descriptor, which a moved folder does not hinder. */
static void rest(wd_shelved *store) {
    if (store->sqlite.file.db && check_folder(store->shelf, &(wd_error){0})) {
        wd_sqlite_store_mend(&store->sqlite);
    }
    wd_sqlite_store_rest(&store->sqlite);
}

static void close_spare_files(wd_shelf *shelf) {
    for (;;) {
        pthread_mutex_lock(&shelf->lock);
        bool crowded = shelf->open_count > shelf->limits.open_stores;
        wd_shelved *idlest = crowded ? take_idlest(shelf) : NULL;
        pthread_mutex_unlock(&shelf->lock);
        if (!idlest) {
            return;
        }
        rest(idlest);
        pthread_mutex_unlock(&idlest->lock);
        wd_shelf_put_back(idlest);
    }
}

static bool store_commit(wd_store *base, const wd_store_commit *commit, wd_error *error) {
    wd_shelved *store = (wd_shelved *)base;
    pthread_mutex_lock(&store->lock);
    const wd_folder_limits *limits = wd_shelved_is_held(store) ? NULL : &store->shelf->limits;
    bool stored = check_folder(store->shelf, error) &&
                  wd_sqlite_store_commit(&store->sqlite, commit, limits, error);
    base->is_short_of_space = wd_sqlite_store_is_short_of_space(&store->sqlite);
    if (stored) {
        wd_shelved_note_stored(store, commit->sequence);
    }
    note_file_and_unlock(store);
    close_spare_files(store->shelf);
    return stored;
}

static bool store_load(wd_store *base, wd_store_reader *reader, void *context,
                       uint64_t *last_sequence, wd_error *error) {
    wd_shelved *store = (wd_shelved *)base;
    pthread_mutex_lock(&store->lock);
    bool loaded = wd_sqlite_store_load(&store->sqlite, reader, context, last_sequence, error);
    base->may_be_behind = store->sqlite.is_copy;
    base->is_short_of_space = wd_sqlite_store_is_short_of_space(&store->sqlite);
    note_file_and_unlock(store);
    return loaded;
}

static void store_close(wd_store *base) {
    wd_shelved *store = (wd_shelved *)base;
    pthread_mutex_lock(&store->lock);
    rest(store);
    note_file_and_unlock(store);
    wd_shelf_put_back(store);
}

static wd_shelved *add(wd_shelf *shelf, const char *name) {
    static const wd_store_ops ops = {store_load, store_commit, store_close};
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s/%s" WD_STORE_SUFFIX, shelf->path, name);
    wd_shelved *store = WD_NEW(wd_shelved);
    store->base.ops = &ops;
    store->shelf = shelf;
    store->name = wd_strdup(name);
    store->sqlite.file.path = store->path = (char *)path.data;
    pthread_mutex_init(&store->lock, NULL);
    wd_vector_push(&shelf->stores, store);
    return store;
}

/* The count of stores, if it is not there. */
static size_t index_of(const wd_shelf *shelf, const char *name) {
    size_t index = 0;
    while (index < shelf->stores.count && strcmp(shelf->stores.items[index]->name, name) != 0) {
        index++;
    }
    return index;
}

wd_shelved *wd_shelf_take(wd_shelf *shelf, const char *name) {
    pthread_mutex_lock(&shelf->lock);
    size_t index = index_of(shelf, name);
    wd_shelved *store = index < shelf->stores.count ? shelf->stores.items[index] : add(shelf, name);
    store->users++;
    pthread_mutex_unlock(&shelf->lock);
    return store;
}

void wd_shelf_put_back(wd_shelved *store) {
    wd_shelf *shelf = store->shelf;
    pthread_mutex_lock(&shelf->lock);
    if (--store->users == 0) {
        size_t index = index_of(shelf, store->name);
        shelf->stores.items[index] = shelf->stores.items[--shelf->stores.count];
        pthread_mutex_destroy(&store->lock);
        free(store->name);
        free(store->path);
        free(store);
    }
    pthread_mutex_unlock(&shelf->lock);
}

void wd_shelved_begin_reading(wd_shelved *store) {
    pthread_mutex_lock(&store->shelf->lock);
    store->readers++;
    pthread_mutex_unlock(&store->shelf->lock);
}

void wd_shelved_end_reading(wd_shelved *store) {
    pthread_mutex_lock(&store->shelf->lock);
    store->readers--;
    pthread_mutex_unlock(&store->shelf->lock);
}

bool wd_shelved_visit(wd_shelved *store, wd_sqlite_visitor *visitor, void *context,
                      wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool visited = wd_sqlite_store_visit(&store->sqlite, visitor, context, error);
    pthread_mutex_unlock(&store->lock);
    return visited;
}

bool wd_shelved_delete(wd_shelved *store, wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool deleted = wd_sqlite_store_delete(&store->sqlite, error);
    if (deleted) {
        wd_shelved_note_stored(store, 0);
    }
    note_file_and_unlock(store);
    return deleted;
}

bool wd_shelved_delete_point(wd_shelved *store, const char *label, wd_error *error) {
    pthread_mutex_lock(&store->lock);
    bool deleted =
        check_folder(store->shelf, error) &&
        wd_sqlite_store_delete_point(&store->sqlite, label, wd_shelved_is_held(store), error);
    note_file_and_unlock(store);
    return deleted;
}

/* One that is busy is passed over, since a commit looks for itself. */
bool wd_shelf_mend(wd_shelf *shelf) {
    wd_shelved_list open = {0};
    bool is_in_place = check_folder(shelf, &(wd_error){0});
    bool are_all_gone = atomic_exchange(&shelf->was_made_again, false);
    pthread_mutex_lock(&shelf->lock);
    for (size_t i = 0; is_in_place && i < shelf->stores.count; i++) {
        if (shelf->stores.items[i]->last_turn || are_all_gone) {
            shelf->stores.items[i]->users++;
            wd_vector_push(&open, shelf->stores.items[i]);
        }
    }
    pthread_mutex_unlock(&shelf->lock);
    for (size_t i = 0; i < open.count; i++) {
        wd_shelved *store = open.items[i];
        if (pthread_mutex_trylock(&store->lock) == 0) {
            wd_sqlite_store_mend(&store->sqlite);
            if (store->sqlite.file.db) {
                pthread_mutex_unlock(&store->lock);
            } else {
                note_file_and_unlock(store);
            }
        }
        wd_shelf_put_back(store);
    }
    wd_vector_free(&open);
    return is_in_place;
}
