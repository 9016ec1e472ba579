#include "../thinning.h"
#include "state.h"

enum { OPENING_SILENCE_MS = 10000 };

static bool list(wd_backend *backend, wd_store_names *names, wd_error *error) {
    return wd_pool_do((wd_database *)backend, wd_pg_list, names, error);
}

typedef struct point_search {
    const char *name, *label;
    uint64_t tick;
    wd_store_reader *reader;
    void *context;
    wd_points *points;
    wd_pg_world world;
} point_search;

static bool list_points(wd_pg *pg, void *context, wd_error *error) {
    point_search *search = context;
    return wd_pg_find_world(pg, search->name, &search->world, error) &&
           wd_pg_points(pg, search->world.id, search->points, error);
}

static bool points(wd_backend *backend, const char *name, wd_points *kept, wd_error *error) {
    point_search search = {.name = name, .points = kept};
    return wd_pool_do((wd_database *)backend, list_points, &search, error);
}

static bool read_point(wd_pg *pg, void *context, wd_error *error) {
    point_search *search = context;
    const wd_point *point =
        list_points(pg, search, error)
            ? wd_points_choose(search->points, search->label, search->tick, error)
            : NULL;
    return point && wd_pg_read_parts(pg, &search->world, point->sequence, point->sequence,
                                     search->reader, search->context, error);
}

static bool load_point(wd_backend *backend, const char *name, const char *label, uint64_t tick,
                       wd_store_reader *reader, void *context, wd_error *error) {
    wd_points kept = {0};
    point_search search = {name, label, tick, reader, context, &kept, {0}};
    bool loaded = wd_pool_read((wd_database *)backend, read_point, &search, error);
    wd_points_free(&kept);
    return loaded;
}

typedef struct secret_search {
    const char *name;
    wd_bytes fresh;
    wd_buffer *secret;
} secret_search;

static bool provide_secret(wd_pg *pg, void *context, wd_error *error) {
    const secret_search *search = context;
    if (!WD_PG_RUN(pg, error,
                   "INSERT INTO worldd_secrets VALUES ($1, $2)"
                   " ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING secret",
                   wd_pg_text(search->name), wd_pg_bytes(search->fresh))) {
        return false;
    }
    wd_bytes secret = wd_pg_bytes_at(pg, 0, 0);
    wd_buffer_append(search->secret, secret.data, secret.size);
    return true;
}

static bool secret(wd_backend *backend, const char *name, wd_bytes fresh, wd_buffer *kept,
                   wd_error *error) {
    return wd_pool_do((wd_database *)backend, provide_secret, &(secret_search){name, fresh, kept},
                      error);
}

static bool delete_secret(wd_pg *pg, void *name, wd_error *error) {
    return WD_PG_RUN(pg, error, "DELETE FROM worldd_secrets WHERE name = $1", wd_pg_text(name));
}

static bool forget_decision(wd_backend *backend, const char *name, wd_error *error) {
    return wd_pool_do((wd_database *)backend, delete_secret, (void *)name, error);
}

static void close_backend(wd_backend *backend) {
    wd_database *database = (wd_database *)backend;
    wd_pg_end_backup(&database->backup);
    WD_CHECK(database->idle.count == database->def.connections);
    for (size_t i = 0; i < database->idle.count; i++) {
        wd_pg_disconnect(database->idle.items[i]);
        free(database->idle.items[i]);
    }
    wd_vector_free(&database->idle);
    pthread_mutex_destroy(&database->backup.lock);
    pthread_mutex_destroy(&database->lock);
    pthread_cond_destroy(&database->has_idle);
    wd_url_free(&database->server.url);
    free(database->server.application_name);
    free(database);
}

wd_database *wd_database_open(const wd_database_def *def, wd_error *error) {
    static const wd_backend_ops ops = {
        wd_pg_store,        list,   wd_pg_drop,        points,        load_point,
        wd_pg_delete_point, secret, wd_pg_read_backup, close_backend, secret,
        forget_decision};
    WD_CHECK(def->connections > 0);
    wd_database *database = WD_NEW(wd_database);
    wd_pg_server *server = &database->server;
    database->backend.ops = &ops;
    database->def = *def;
    wd_buffer name = {0};
    wd_buffer_printf(&name, "worldd %s", def->user_of_it);
    server->application_name = (char *)name.data;
    pthread_mutex_init(&database->lock, NULL);
    pthread_mutex_init(&database->backup.lock, NULL);
    pthread_cond_init(&database->has_idle, NULL);
    const wd_pg unconnected = {.server = server,
                               .silence_ms = def->silence_ms,
                               .may_wait = def->may_wait,
                               .context = def->context};
    database->backup.pg = unconnected;
    for (size_t i = 0; i < def->connections; i++) {
        wd_vector_push(&database->idle, WD_NEW(wd_pg));
        *database->idle.items[i] = unconnected;
    }
    wd_pg first = {.server = server, .silence_ms = WD_MAX(def->silence_ms, OPENING_SILENCE_MS)};
    bool opened = wd_libpq_load(&server->pq, error) &&
                  wd_url_read(&server->url, &server->pq, def->url, error) &&
                  wd_pg_connect(&first, error) &&
                  wd_pg_provide_tables(&first, def->must_exist, &database->version, error);
    wd_pg_disconnect(&first);
    if (!opened) {
        close_backend(&database->backend);
    }
    return opened ? database : NULL;
}

wd_backend *wd_database_backend(wd_database *database) {
    return &database->backend;
}

uint64_t wd_database_timeline(const wd_database *database) {
    return database->server.timeline;
}

const char *wd_database_name(const wd_database *database) {
    return database->server.url.name;
}
