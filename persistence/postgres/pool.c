/* The few connections that all of a process's stores share. */
#include <unistd.h>

#include "state.h"

enum { PAUSE_US = 50000 };

static wd_pg *take(wd_database *database) {
    pthread_mutex_lock(&database->lock);
    while (database->idle.count == 0) {
        pthread_cond_wait(&database->has_idle, &database->lock);
    }
    wd_pg *pg = database->idle.items[--database->idle.count];
    pthread_mutex_unlock(&database->lock);
    return pg;
}

/* What broke one connection has most likely broken those that are idle too, and finding that out
 * from each in turn could take all of a call's patience. */
static void put_back(wd_database *database, wd_pg *pg, bool has_broken) {
    wd_pg_forget_result(pg);
    pthread_mutex_lock(&database->lock);
    for (size_t i = 0; has_broken && i < database->idle.count; i++) {
        wd_pg_disconnect(database->idle.items[i]);
    }
    wd_vector_push(&database->idle, pg);
    if (!pg->connection) {
        wd_pg **all = database->idle.items;
        memmove(all + 1, all, (database->idle.count - 1) * sizeof(wd_pg *));
        all[0] = pg;
    }
    pthread_cond_signal(&database->has_idle);
    pthread_mutex_unlock(&database->lock);
}

/* Gives the connection on which it worked. */
static wd_pg *persist(wd_database *database, wd_pg_work *work, void *context, wd_error *error) {
    const wd_database_def *def = &database->def;
    uint64_t ends_ms = wd_pg_now_ms() + def->patience_ms;
    for (unsigned tries = 0; !def->may_wait || def->may_wait(def->context); tries++) {
        wd_pg *pg = take(database);
        wd_error failure;
        bool was_connected = wd_pg_connect(pg, &failure);
        if (was_connected && work(pg, context, &failure)) {
            return pg;
        }
        bool is_final = pg->connection != NULL;
        put_back(database, pg, was_connected && !is_final);
        if (is_final || wd_pg_now_ms() >= ends_ms) {
            wd_fail(error, failure.code, "%s", failure.message);
            return NULL;
        }
        usleep(tries ? PAUSE_US : 0);
    }
    wd_fail(error, WD_STORAGE_ERROR, "%s is out of reach", database->server.url.name);
    return NULL;
}

bool wd_pool_do(wd_database *database, wd_pg_work *work, void *context, wd_error *error) {
    wd_pg *pg = persist(database, work, context, error);
    if (pg) {
        put_back(database, pg, false);
    }
    return pg != NULL;
}

static bool begin_reading(wd_pg *pg, void *unused, wd_error *error) {
    (void)unused;
    return wd_pg_script(pg, WD_PG_BEGIN_READING, error);
}

bool wd_pool_read(wd_database *database, wd_pg_work *work, void *context, wd_error *error) {
    wd_pg *pg = persist(database, begin_reading, NULL, error);
    if (!pg) {
        return false;
    }
    bool read = work(pg, context, error);
    if (!wd_pg_script(pg, "ROLLBACK", NULL)) {
        wd_pg_disconnect(pg);
    }
    put_back(database, pg, !pg->connection);
    return read;
}
