/* Holding every store as of one instant. */
#include <time.h>

#include "shelf.h"
#include "sqlite_log.h"

#define NEVER UINT64_MAX

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool wd_shelved_is_held(const wd_shelved *store) {
    wd_shelf *shelf = store->shelf;
    pthread_mutex_lock(&shelf->lock);
    bool held = store->readers ||
                ((shelf->holds_all || store->held_sequence) && now_ms() < shelf->hold_lapses_ms);
    pthread_mutex_unlock(&shelf->lock);
    return held;
}

void wd_shelf_prepare_hold(wd_shelf *shelf) {
    pthread_mutex_lock(&shelf->lock);
    shelf->holds_all = true;
    shelf->hold_lapses_ms = NEVER;
    pthread_mutex_unlock(&shelf->lock);
}

static bool learn_last_sequence(const wd_sqlite *file, void *context, wd_error *error) {
    wd_shelved *store = context;
    wd_sqlite_cursor present;
    if (!(store->sqlite.file.db || wd_sqlite_check_log(file->path, error)) ||
        !wd_sqlite_present(file, &present, error)) {
        return false;
    }
    wd_shelved_note_stored(store, present.last_sequence);
    return true;
}

/* A commit is noted before its caller hears of it, so nothing can yet have followed from one that
 * is left out here. */
static void hold_now(wd_shelf *shelf, wd_shelved_list *held) {
    pthread_mutex_lock(&shelf->lock);
    for (size_t i = shelf->stores.count; i-- > 0;) {
        wd_shelved *store = shelf->stores.items[i];
        if (store->stored_sequence) {
            store->held_sequence = store->stored_sequence;
            store->users++;
            wd_vector_push(held, store);
        }
    }
    shelf->holds_all = false;
    pthread_mutex_unlock(&shelf->lock);
}

/* The visits also wait out any snapshot that began before the hold was prepared. */
bool wd_shelf_hold(wd_shelf *shelf, const wd_store_names *names, wd_shelved_list *held,
                   wd_error *error) {
    wd_shelved_list taken = {0};
    bool learnt = true;
    for (size_t i = 0; learnt && i < names->count; i++) {
        wd_shelved *store = wd_shelf_take(shelf, names->items[i]);
        wd_vector_push(&taken, store);
        learnt = wd_shelved_visit(store, learn_last_sequence, store, error);
    }
    hold_now(shelf, held);
    for (size_t i = 0; i < taken.count; i++) {
        wd_shelf_put_back(taken.items[i]);
    }
    wd_vector_free(&taken);
    return learnt;
}

void wd_shelf_let_hold_lapse(wd_shelf *shelf, uint64_t after_seconds) {
    pthread_mutex_lock(&shelf->lock);
    shelf->hold_lapses_ms = now_ms() + after_seconds * 1000;
    pthread_mutex_unlock(&shelf->lock);
}

bool wd_shelf_renew_hold(wd_shelf *shelf) {
    pthread_mutex_lock(&shelf->lock);
    bool holds = now_ms() < shelf->hold_lapses_ms;
    if (holds) {
        shelf->hold_lapses_ms = NEVER;
    }
    pthread_mutex_unlock(&shelf->lock);
    return holds;
}

void wd_shelved_note_stored(wd_shelved *store, uint64_t sequence) {
    pthread_mutex_lock(&store->shelf->lock);
    store->stored_sequence = sequence;
    if (!sequence) {
        store->held_sequence = 0;
    }
    pthread_mutex_unlock(&store->shelf->lock);
}

uint64_t wd_shelved_held_sequence(const wd_shelved *store) {
    pthread_mutex_lock(&store->shelf->lock);
    uint64_t sequence = store->held_sequence;
    pthread_mutex_unlock(&store->shelf->lock);
    return sequence;
}

void wd_shelved_release(wd_shelved *store) {
    pthread_mutex_lock(&store->shelf->lock);
    store->held_sequence = 0;
    pthread_mutex_unlock(&store->shelf->lock);
    wd_shelf_put_back(store);
}
