#include "daemon.h"

#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "keys.h"
#include "listener.h"
#include "log.h"
#include "watch.h"
#include "watchdog.h"

typedef struct daemon_state {
    wd_config *config;
    const wd_game_folder *game; /* world main's, or NULL */
    wd_address address;
    wd_keys keys;
    wd_folder *folder;
    wd_listener *listener;

    wd_shard *shard;
    wd_hosted *main_world;
    int signal_descriptor;
    uv_poll_t signals;
    bool told_to_stop;
} daemon_state;

/* All that can fail before any data is read. */
static bool claim(daemon_state *daemon, wd_error *error) {
    wd_config *config = daemon->config;
    if (!wd_config_address(config, &daemon->address, error) ||
        !wd_keys_read(&daemon->keys, config, error)) {
        return false;
    }
    wd_folder_limits kept = {config->limits.automatic_points, config->limits.history_bytes,
                             config->limits.open_stores, config->limits.backup_idle_seconds};
    daemon->folder = wd_folder_open(config->data, kept, error);
    daemon->listener = daemon->folder ? wd_listener_open(&daemon->address, error) : NULL;
    return daemon->listener != NULL;
}

static void fit_connections(wd_limits *limits) {
    uint64_t capacity = wd_listener_capacity(limits->connections);
    if (capacity < limits->connections) {
        wd_log(WD_LOG_INFO, NULL,
               "the limit on open files (ulimit -Hn) leaves room for %" PRIu64 " connections",
               capacity);
        limits->connections = capacity;
    }
}

static void on_signal(uv_poll_t *signals, int status, int events) {
    (void)status, (void)events;
    ((daemon_state *)signals->data)->told_to_stop = true;
    uv_poll_stop(signals);
}

/* They are blocked before there is a second thread and stay so, so that one more, however late,
 * cannot cut the stop short. */
static void catch_signals(daemon_state *daemon) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    WD_CHECK(sigprocmask(SIG_BLOCK, &stops, NULL) == 0);
    daemon->signal_descriptor = signalfd(-1, &stops, SFD_CLOEXEC);
    WD_CHECK(uv_poll_init(wd_shard_loop(daemon->shard), &daemon->signals,
                          daemon->signal_descriptor) == 0);
    daemon->signals.data = daemon;
    uv_poll_start(&daemon->signals, UV_READABLE, on_signal);
}

static bool must_stop(void *context) {
    const daemon_state *daemon = context;
    return daemon->told_to_stop || wd_hosted_has_ended(daemon->main_world);
}

static bool has_started_or_must_stop(void *context) {
    return wd_hosted_has_started(((daemon_state *)context)->main_world) || must_stop(context);
}

static void announce(const daemon_state *daemon) {
    char where[WD_ADDRESS_TEXT_BYTES];
    wd_address_print(&daemon->address, where);
    printf("worldd listening on %s\n", where);
    (void)fflush(stdout);

    struct stat status;
    if (daemon->game && stat(daemon->game->public_path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (wd_address_is_wildcard(&daemon->address)) {
            (void)snprintf(where, sizeof where, "localhost:%u", wd_address_port(&daemon->address));
        }
        wd_log(WD_LOG_INFO, NULL, "open %s://%s/ in a browser",
               daemon->keys.identity ? "https" : "http", where);
    }
}

static bool serve(daemon_state *daemon, wd_error *error) {
    wd_shard_run(daemon->shard, has_started_or_must_stop, daemon);
    if (must_stop(daemon)) {
        return true;
    }
    if (!wd_keys_provide_for_guests(&daemon->keys, daemon->config, daemon->folder, error)) {
        return false;
    }
    wd_listener_start(daemon->listener, daemon->shard);
    announce(daemon);
    wd_shard_run(daemon->shard, must_stop, daemon);
    return true;
}

static void create_shard(daemon_state *daemon) {
    const wd_config *config = daemon->config;
    daemon->shard = wd_shard_create(&(wd_shard_def){
        .limits = &config->limits,
        .auth = wd_config_has_auth(config) ? &daemon->keys.auth : NULL,
        .identity = daemon->keys.identity,
        .origins = {config->allowed_origins.items, config->allowed_origins.count},
        .public_folder = daemon->game ? daemon->game->public_path : NULL,
    });
}

static void open_main_world(daemon_state *daemon) {
    wd_engine_def def = wd_games_engine_def(daemon->config, WD_MAIN_WORLD, daemon->game);
    daemon->main_world =
        wd_shard_open_world(daemon->shard, &def, wd_folder_store(daemon->folder, WD_MAIN_WORLD));
}

static bool run(daemon_state *daemon, wd_error *error) {
    wd_config *config = daemon->config;
    fit_connections(&config->limits);
    create_shard(daemon);
    catch_signals(daemon);
    open_main_world(daemon);
    uv_loop_t *loop = wd_shard_loop(daemon->shard);
    wd_watchdog *watchdog = wd_watchdog_start(loop, config->limits.watchdog_seconds);
    wd_watch *watch =
        config->watch && daemon->game
            ? wd_watch_start(loop, daemon->game->path, config->data, daemon->main_world)
            : NULL;

    bool served = serve(daemon, error);

    wd_listener_close(daemon->listener);
    if (watch) {
        wd_watch_stop(watch);
    }
    wd_shard_stop(daemon->shard);
    served = served && wd_hosted_outcome(daemon->main_world, error);
    if (wd_hosted_is_stuck(daemon->main_world)) {
        wd_log_fatal(error->message);
        _exit(EXIT_FAILURE); /* exit() would wait for the store's thread */
    }
    wd_watchdog_stop(watchdog);
    uv_close((uv_handle_t *)&daemon->signals, NULL);
    close(daemon->signal_descriptor);
    wd_shard_destroy(daemon->shard);
    return served;
}

bool wd_daemon_run(wd_config *config, const wd_games *games, wd_error *error) {
    daemon_state daemon = {.config = config, .game = games->count ? &games->items[0] : NULL};
    bool ran = claim(&daemon, error) && run(&daemon, error);
    if (daemon.folder) {
        wd_folder_close(daemon.folder);
    }
    wd_keys_free(&daemon.keys);
    return ran;
}
