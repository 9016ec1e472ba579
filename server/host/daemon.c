#include "daemon.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connections/listener.h"
#include "front.h"
#include "keys.h"
#include "log.h"
#include "persistence/folder.h"
#include "watch.h"
#include "workers/cores.h"

/* The descriptors that stores and shards take are each kept to such a part of the most allowed. */
enum { STORE_THREADS = 8, DESCRIPTORS_PER_SHARD = 6, FILES_PER_STORE = 32, FILES_PER_SHARD = 64 };

typedef struct daemon_state {
    wd_config *config;
    const wd_games *games;
    wd_address address;
    wd_keys keys;
    wd_backend *backend;
    wd_folder *folder; /* the backend, without a cluster */
    wd_lease *lease;   /* NULL without a cluster; it owns the backend */
    wd_listener *listener;

    wd_front *front;
    wd_router *router;
    wd_directory *directory;
    WD_VECTOR(wd_watch *) watches;
    int signal_descriptor;
    uv_poll_t signals;
    bool told_to_stop, began_on_terminal;
} daemon_state;

static bool join_cluster(daemon_state *daemon, wd_error *error) {
    const wd_config *config = daemon->config;
    if (!config->advertise && wd_address_is_wildcard(&daemon->address)) {
        return wd_fail(error, WD_BAD_VALUE,
                       "a node that listens on %s needs --advertise HOST:PORT, for the others to "
                       "send clients to",
                       config->listen);
    }
    daemon->listener = wd_listener_open(&daemon->address, error);
    if (!daemon->listener) {
        return false;
    }
    char bound[WD_ADDRESS_TEXT_BYTES];
    wd_address_print(&daemon->address, bound);
    const char *address = config->advertise ? config->advertise : bound;
    daemon->lease = wd_lease_open(config, daemon->games, address, error);
    if (!daemon->lease) {
        wd_listener_close(daemon->listener);
        return false;
    }
    wd_database *database = wd_lease_database(daemon->lease);
    daemon->backend = wd_database_backend(database);
    wd_log(WD_LOG_INFO, NULL, "this is the node %s of the cluster in %s", address,
           wd_database_name(database));
    return true;
}

/* All that can fail before any data is read. */
static bool claim(daemon_state *daemon, wd_error *error) {
    wd_config *config = daemon->config;
    if (!wd_config_address(config, &daemon->address, error) ||
        !wd_keys_read(&daemon->keys, config, error)) {
        return false;
    }
    if (config->store) {
        return join_cluster(daemon, error);
    }
    wd_folder_limits kept = {config->limits.automatic_points, config->limits.history_bytes,
                             config->limits.open_stores, config->limits.backup_idle_seconds};
    wd_folder *folder = wd_folder_open(config->data, kept, error);
    daemon->backend = folder ? wd_folder_backend(folder) : NULL;
    daemon->folder = folder;
    daemon->listener = folder && wd_folder_check_complete(folder, WD_MAIN_WORLD, error)
                           ? wd_listener_open(&daemon->address, error)
                           : NULL;
    return daemon->listener != NULL;
}

static void share_out_descriptors(wd_config *config) {
    struct rlimit files;
    WD_CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0);
    uint64_t most_stores = WD_MAX(files.rlim_max / FILES_PER_STORE, 1);
    uint64_t most_shards = WD_MIN(WD_MAX(files.rlim_max / FILES_PER_SHARD, 1), WD_MOST_SHARDS);
    config->limits.open_stores = WD_MIN(config->limits.open_stores, most_stores);
    if (!config->shards.given) {
        config->shards.value = WD_MIN(wd_usable_cores(), most_shards);
    }
}

static void fit_connections(wd_config *config) {
    wd_limits *limits = &config->limits;
    uint64_t capacity =
        wd_listener_capacity(limits->connections, limits->open_stores * WD_DESCRIPTORS_PER_STORE +
                                                      config->shards.value * DESCRIPTORS_PER_SHARD);
    if (capacity < limits->connections) {
        wd_log(WD_LOG_INFO, NULL,
               "the limit on open files (ulimit -Hn) leaves room for %" PRIu64 " connections",
               capacity);
        limits->connections = capacity;
    }
}

static void on_signal(uv_poll_t *signals, int status, int events) {
    (void)status, (void)events;
    daemon_state *daemon = signals->data;
    struct signalfd_siginfo caught;
    if (read(daemon->signal_descriptor, &caught, sizeof caught) != sizeof caught) {
        return;
    }
    /* Closing a terminal sends SIGHUP too, and should not leave a daemon behind that holds the
     * port. */
    bool lost_terminal = daemon->began_on_terminal && !isatty(STDERR_FILENO);
    if (caught.ssi_signo == SIGHUP && !lost_terminal) {
        wd_keys_reload(&daemon->keys, daemon->config);
    } else {
        daemon->told_to_stop = true;
        uv_poll_stop(signals);
    }
}

/* A renewal's SIGHUP may come during a slow start, and is then dealt with afterwards. */
static void defer_hangups(void) {
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    WD_CHECK(sigprocmask(SIG_BLOCK, &hangup, NULL) == 0);
}

/* They are blocked before there is a second thread and stay so, so that one more, however late,
 * cannot cut the stop short. */
static void catch_signals(daemon_state *daemon) {
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGHUP);
    WD_CHECK(sigprocmask(SIG_BLOCK, &caught, NULL) == 0);
    daemon->signal_descriptor = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    WD_CHECK(uv_poll_init(wd_front_loop(daemon->front), &daemon->signals,
                          daemon->signal_descriptor) == 0);
    daemon->signals.data = daemon;
    uv_poll_start(&daemon->signals, UV_READABLE, on_signal);
}

static bool must_stop(void *context) {
    const daemon_state *daemon = context;
    return daemon->told_to_stop || wd_directory_is_stopping(daemon->directory);
}

static bool is_ready_or_must_stop(void *context) {
    return wd_directory_is_ready(((daemon_state *)context)->directory) || must_stop(context);
}

static bool is_idle(void *router) {
    return wd_router_is_idle(router);
}

static const char *public_folder(const daemon_state *daemon) {
    return daemon->games->count ? daemon->games->items[0].public_path : NULL;
}

static void announce(const daemon_state *daemon) {
    char where[WD_ADDRESS_TEXT_BYTES];
    wd_address_print(&daemon->address, where);
    printf("worldd listening on %s\n", where);
    (void)fflush(stdout);

    struct stat status;
    if (public_folder(daemon) && stat(public_folder(daemon), &status) == 0 &&
        S_ISDIR(status.st_mode)) {
        if (wd_address_is_wildcard(&daemon->address)) {
            (void)snprintf(where, sizeof where, "localhost:%u", wd_address_port(&daemon->address));
        }
        wd_log(WD_LOG_INFO, NULL, "open %s://%s/ in a browser",
               daemon->keys.identity ? "https" : "http", where);
    }
}

static bool serve(daemon_state *daemon, wd_error *error) {
    if (!wd_router_open_worlds(daemon->router, error)) {
        return false;
    }
    wd_front_run(daemon->front, is_ready_or_must_stop, daemon);
    if (must_stop(daemon)) {
        return true;
    }
    if (!wd_keys_provide_for_guests(&daemon->keys, daemon->config, daemon->backend, error)) {
        return false;
    }
    wd_listener_start(daemon->listener, wd_front_connections(daemon->front));
    announce(daemon);
    wd_front_run(daemon->front, must_stop, daemon);
    return true;
}

static void create_front(daemon_state *daemon) {
    const wd_config *config = daemon->config;
    daemon->front = wd_front_create(&(wd_front_def){
        .config = config,
        .games = daemon->games,
        .backend = daemon->backend,
        .lease = daemon->lease,
        .auth = wd_config_has_auth(config) ? &daemon->keys.auth : NULL,
        .identity = daemon->keys.identity,
        .public_folder = public_folder(daemon),
    });
    daemon->router = wd_front_router(daemon->front);
    daemon->directory = wd_router_directory(daemon->router);
}

static void watch_games(daemon_state *daemon) {
    for (size_t i = 0; daemon->config->watch && i < daemon->games->count; i++) {
        wd_vector_push(&daemon->watches,
                       wd_watch_start(wd_front_loop(daemon->front), &daemon->games->items[i],
                                      daemon->config->data, wd_router_coordinator(daemon->router)));
    }
}

static void stop(daemon_state *daemon) {
    wd_listener_close(daemon->listener);
    for (size_t i = 0; i < daemon->watches.count; i++) {
        wd_watch_stop(daemon->watches.items[i]);
    }
    wd_vector_free(&daemon->watches);
    if (daemon->folder) {
        wd_folder_stop_watching(daemon->folder);
    }
    wd_directory_stop(daemon->directory);
    wd_front_run(daemon->front, is_idle, daemon->router);
    wd_front_stop(daemon->front);
}

/* With libuv's four, a few slow stores would hold up every other world's commits. */
static void size_store_threads(void) {
    char count[8];
    (void)snprintf(count, sizeof count, "%d", STORE_THREADS);
    (void)setenv("UV_THREADPOOL_SIZE", count, false);
}

static bool run(daemon_state *daemon, wd_error *error) {
    fit_connections(daemon->config);
    size_store_threads();
    create_front(daemon);
    catch_signals(daemon);
    if (daemon->lease) {
        wd_lease_start(daemon->lease);
    } else {
        wd_folder_watch(daemon->folder, wd_directory_on_store_event, daemon->directory);
    }
    watch_games(daemon);
    wd_directory_start(daemon->directory);

    bool served = serve(daemon, error);

    stop(daemon);
    served = served && wd_directory_outcome(daemon->directory, error);
    if (wd_directory_is_stuck(daemon->directory)) {
        wd_log_fatal(error->message);
        _exit(EXIT_FAILURE); /* exit() would wait for the store's thread */
    }
    uv_close((uv_handle_t *)&daemon->signals, NULL);
    close(daemon->signal_descriptor);
    wd_front_destroy(daemon->front);
    return served;
}

bool wd_daemon_run(wd_config *config, const wd_games *games, wd_error *error) {
    daemon_state daemon = {
        .config = config, .games = games, .began_on_terminal = isatty(STDERR_FILENO)};
    defer_hangups();
    share_out_descriptors(config);
    bool ran = claim(&daemon, error) && run(&daemon, error);
    if (daemon.lease) {
        wd_lease_close(daemon.lease);
    } else if (daemon.backend) {
        wd_backend_close(daemon.backend);
    }
    wd_keys_free(&daemon.keys);
    return ran;
}
