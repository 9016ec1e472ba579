#include "fixture.h"

#include <ftw.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <unistd.h>

wd_backend *backend;
wd_folder *folder;
wd_database *database;
wd_registry *registry;
wd_node node = {.address = "127.0.0.1:7460", .games = "/"};
wd_store *store;
wd_error error;
uint64_t last_sequence;

static char root[] = "/tmp/worldd-store-XXXXXX";
static const char *store_name = "main";
static wd_buffer loaded;

static PGconn *own_connection;
static wd_buffer url;

const char *ask_database(const char *sql) {
    static char answer[64];
    PGresult *result = PQexec(own_connection, sql);
    cr_assert_str_empty(PQresultErrorMessage(result));
    (void)snprintf(answer, sizeof answer, "%s",
                   PQntuples(result) && PQnfields(result) ? PQgetvalue(result, 0, 0) : "");
    PQclear(result);
    return answer;
}

void set_up(void) {
    cr_assert(mkdtemp(root) && chdir(root) == 0);
    const char *server = getenv("PRIVATE_POSTGRES");
    if (!server) {
        open_folder(DATA, LIMITS);
        return;
    }
    char sql[64];
    (void)snprintf(sql, sizeof sql, "CREATE SCHEMA test_%d", getpid());
    wd_buffer_printf(&url, "%s?options=-csearch_path%%3Dtest_%d", server, getpid());
    own_connection = PQconnectdb((char *)url.data);
    ask_database(sql);
    set_limits(LIMITS);
}

void needs_folder(void) {
    if (database) {
        cr_skip_test("needs a folder");
    }
}

wd_store_lease lease_of(const char *name) {
    if (!database) {
        return (wd_store_lease){0};
    }
    wd_world_records records = {0};
    cr_assert(wd_registry_claim(registry, &(wd_world_record){.name = (char *)name, .node = node.id},
                                &error) &&
                  wd_registry_world_named(registry, name, &records, &error),
              "%s", error.message);
    wd_store_lease lease = {.number = records.count ? records.items[0].lease : 0};
    wd_world_records_free(&records);
    return lease;
}

static void close_backend(void) {
    if (registry) {
        wd_registry_close(registry);
    }
    if (backend) {
        wd_store_close(store);
        wd_backend_close(backend);
    }
    folder = NULL, database = NULL, registry = NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void tear_down(void) {
    close_backend();
    PQfinish(own_connection);
    wd_buffer_free(&url);
    wd_buffer_free(&loaded);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void reopen(void) {
    use_store("main");
}

void use_store(const char *name) {
    wd_store_close(store);
    store = wd_backend_store(backend, name, lease_of(name));
    store_name = name;
}

void open_folder(const char *path, wd_folder_limits limits) {
    close_backend();
    folder = wd_folder_open(path, limits, &error);
    cr_assert(folder, "%s", error.message);
    backend = wd_folder_backend(folder);
    store = wd_folder_store(folder, store_name);
}

void open_database(wd_folder_limits limits, uint64_t patience_ms) {
    enum { MINUTE_MS = 60000 };
    uint64_t rival_mark;
    close_backend();
    database = wd_database_open(&(wd_database_def){.url = (char *)url.data,
                                                   .user_of_it = "test",
                                                   .limits = limits,
                                                   .connections = 3,
                                                   .silence_ms = patience_ms,
                                                   .patience_ms = patience_ms},
                                &error);
    cr_assert(database, "%s", error.message);
    backend = wd_database_backend(database);
    registry = wd_registry_open(database, MINUTE_MS, false);
    cr_assert(node.id || wd_registry_enrol(registry, &node, MINUTE_MS, &rival_mark, &error));
    store = wd_backend_store(backend, store_name, lease_of(store_name));
}

void set_limits(wd_folder_limits limits) {
    if (own_connection) {
        open_database(limits, 60000);
    } else {
        open_folder(DATA, limits);
    }
}

/* Each letter of `text` is a part. */
bool try_write(uint64_t sequence, bool snapshot, const char *label, const char *text) {
    wd_bytes parts[16];
    for (size_t i = 0; text[i]; i++) {
        parts[i] = (wd_bytes){&text[i], 1};
    }
    wd_store_commit commit = {sequence, sequence * 10, snapshot, label, parts, strlen(text), NULL};
    return wd_store_write(store, &commit, &error);
}

void journal(uint64_t sequence, const char *text) {
    cr_assert(try_write(sequence, false, NULL, text), "%s", error.message);
}

void snapshot(uint64_t sequence, const char *label, const char *text) {
    cr_assert(try_write(sequence, true, label, text), "%s", error.message);
}

bool write_zeros(uint64_t sequence, bool is_snapshot, size_t size_bytes) {
    void *zeros = wd_alloc_zeroed(1, size_bytes);
    wd_store_commit commit = {sequence, 0,   is_snapshot, NULL, &(wd_bytes){zeros, size_bytes},
                              1,        NULL};
    bool written = wd_store_write(store, &commit, &error);
    free(zeros);
    return written;
}

static bool collect(void *context, wd_bytes part, wd_error *unused) {
    (void)unused;
    wd_buffer_printf(context, "%.*s,", WD_SHOW(part));
    return true;
}

static void forget_loaded(void) {
    loaded.size = 0;
    wd_buffer_printf(&loaded, "%s", "");
}

const char *load(void) {
    forget_loaded();
    bool whole = wd_store_load(store, collect, &loaded, &last_sequence, &error);
    return whole ? (char *)loaded.data : error.message;
}

const char *load_point(const char *label, uint64_t tick) {
    forget_loaded();
    bool whole = wd_backend_load_point(backend, store_name, label, tick, collect, &loaded, &error);
    return whole ? (char *)loaded.data : error.message;
}

const char *history(void) {
    wd_points points = {0};
    cr_assert(wd_backend_points(backend, store_name, &points, &error), "%s", error.message);
    forget_loaded();
    for (const wd_point *point = points.items; point && point < points.items + points.count;
         point++) {
        wd_buffer_printf(&loaded, "%" PRIu64 "%s%s,", point->tick, point->label ? " " : "",
                         point->label ? point->label : "");
    }
    wd_points_free(&points);
    return (char *)loaded.data;
}
