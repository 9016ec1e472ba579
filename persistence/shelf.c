#include "shelf.h"

void wd_shelf_init(wd_shelf *shelf, const char *path, wd_folder_limits limits) {
    *shelf = (wd_shelf){.path = path, .limits = limits};
    pthread_mutex_init(&shelf->lock, NULL);
}

void wd_shelf_destroy(wd_shelf *shelf) {
    WD_CHECK(shelf->stores.count == 0);
    wd_vector_free(&shelf->stores);
    pthread_mutex_destroy(&shelf->lock);
}

/* Gives up the store's lock after anything that may have opened or closed its file. */
static void note_file_and_unlock(wd_shelved *store) {
    wd_shelf *shelf = store->shelf;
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

static void close_spare_files(wd_shelf *shelf) {
    for (;;) {
        pthread_mutex_lock(&shelf->lock);
        bool crowded = shelf->open_count > shelf->limits.open_stores;
        wd_shelved *idlest = crowded ? take_idlest(shelf) : NULL;
        pthread_mutex_unlock(&shelf->lock);
        if (!idlest) {
            return;
        }
        wd_sqlite_store_rest(&idlest->sqlite);
        pthread_mutex_unlock(&idlest->lock);
        wd_shelf_put_back(idlest);
    }
}

static bool store_commit(wd_store *base, const wd_store_commit *commit, wd_error *error) {
    wd_shelved *store = (wd_shelved *)base;
    pthread_mutex_lock(&store->lock);
    const wd_folder_limits *limits = wd_shelved_is_held(store) ? NULL : &store->shelf->limits;
    bool stored = wd_sqlite_store_commit(&store->sqlite, commit, limits, error);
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
    note_file_and_unlock(store);
    return loaded;
}

static void store_close(wd_store *base) {
    wd_shelved *store = (wd_shelved *)base;
    pthread_mutex_lock(&store->lock);
    wd_sqlite_store_rest(&store->sqlite);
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
