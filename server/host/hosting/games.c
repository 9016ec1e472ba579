#include "hosting/games.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <unistd.h>

#include "clock.h"
#include "engine/group.h"
#include "log.h"
#include "script/script.h"

typedef struct wd_game_version {
    pthread_mutex_t lock;
    wd_game_files *files;
    atomic_size_t world_count;
    atomic_bool is_kept;
} wd_game_version;

static char *path_within(const char *folder, const char *name) {
    wd_buffer path = {0};
    wd_buffer_printf(&path, "%s/%s", folder, name);
    return (char *)path.data;
}

/* The name as it was typed, so that a link such as `current` can move from release to release. */
static char *name_of(const char *path) {
    char *typed = wd_strdup(path), *real = realpath(path, NULL);
    const char *last = basename(typed);
    bool nameless = strcmp(last, ".") == 0 || strcmp(last, "..") == 0;
    char *name = wd_strdup(nameless && real ? basename(real) : last);
    free(typed);
    free(real);
    return name;
}

static bool check_is_game(const char *path, wd_error *error) {
    char *main_file = path_within(path, "world.lua");
    bool found = access(main_file, R_OK) == 0 ||
                 wd_fail(error, WD_NOT_FOUND, "--game needs a folder with world.lua: %s: %s",
                         main_file, strerror(errno));
    free(main_file);
    return found;
}

bool wd_games_find(const wd_config *config, wd_games *games, wd_error *error) {
    for (size_t i = 0; i < config->games.count; i++) {
        const char *path = config->games.items[i];
        if (!check_is_game(path, error)) {
            return false;
        }
        wd_game_version *version = WD_NEW(wd_game_version);
        pthread_mutex_init(&version->lock, NULL);
        wd_vector_push(games,
                       (wd_game_folder){path, name_of(path), path_within(path, "public"), version});
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(games->items[earlier].name, games->items[i].name) == 0) {
                return wd_fail(error, WD_CONFLICT, "the games %s and %s are both named '%s'",
                               games->items[earlier].path, path, games->items[i].name);
            }
        }
    }
    return true;
}

void wd_games_free(wd_games *games) {
    for (size_t i = 0; i < games->count; i++) {
        free(games->items[i].name);
        free(games->items[i].public_path);
        wd_game_files_release(games->items[i].version->files);
        pthread_mutex_destroy(&games->items[i].version->lock);
        free(games->items[i].version);
    }
    wd_vector_free(games);
}

const wd_game_folder *wd_games_named(const wd_games *games, wd_bytes name) {
    for (size_t i = 0; i < games->count; i++) {
        if (wd_bytes_equal(name, wd_bytes_of(games->items[i].name))) {
            return &games->items[i];
        }
    }
    return NULL;
}

wd_game_files *wd_game_take_files(const wd_game_folder *game) {
    wd_game_version *version = game->version;
    pthread_mutex_lock(&version->lock);
    if (!version->files || (!version->is_kept && !version->world_count)) {
        wd_game_files_release(version->files);
        version->files = wd_game_files_create(game->path);
    }
    wd_game_files *files = wd_game_files_retain(version->files);
    version->world_count++;
    pthread_mutex_unlock(&version->lock);
    return files;
}

void wd_game_return_files(const wd_game_folder *game, wd_game_files *files) {
    if (files) {
        game->version->world_count--;
        wd_game_files_release(files);
    }
}

size_t wd_game_world_count(const wd_game_folder *game) {
    return game->version->world_count;
}

void wd_game_set_files(const wd_game_folder *game, wd_game_files *files) {
    pthread_mutex_lock(&game->version->lock);
    wd_game_files_release(game->version->files);
    game->version->files = wd_game_files_retain(files);
    game->version->is_kept = false;
    pthread_mutex_unlock(&game->version->lock);
}

void wd_game_keep_files(const wd_game_folder *game) {
    game->version->is_kept = true;
}

void wd_game_stop_keeping_files(const wd_game_folder *game) {
    game->version->is_kept = false;
}

bool wd_world_game_load(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    wd_world_game *self = context;
    self->files = self->files ? self->files : wd_game_take_files(self->folder);
    return wd_script_load_files(self->trial_files ? self->trial_files : self->files, runtime, game,
                                error);
}

void wd_world_game_adopt(wd_world_game *game, wd_game_files *files) {
    wd_game_files *own = game->files ? game->files : wd_game_take_files(game->folder);
    game->files = wd_game_files_retain(files);
    wd_game_files_release(own);
}

void wd_world_game_release(wd_world_game *game) {
    wd_game_return_files(game->folder, game->files);
    game->files = NULL;
}

static uint64_t read_stopwatch(void *context) {
    (void)context;
    return wd_clock_monotonic_ns();
}

static void write_log(void *context, wd_log_level level, const char *world, wd_bytes text) {
    (void)context;
    wd_log_text(level, world, text);
}

static bool load_game(void *context, wd_runtime *runtime, wd_game *game, wd_error *error) {
    return wd_script_load(((const wd_game_folder *)context)->path, runtime, game, error);
}

wd_engine_def wd_games_engine_def(const wd_config *config, const char *world_name,
                                  const wd_game_folder *game) {
    uint64_t seed = config->seed.value;
    WD_CHECK(config->seed.given || getrandom(&seed, sizeof seed, 0) == sizeof seed);
    return (wd_engine_def){
        .name = world_name,
        .game_name = game ? game->name : NULL,
        .host = {.context = (void *)game,
                 .stopwatch_ns = read_stopwatch,
                 .log = write_log,
                 .load_game = game ? load_game : NULL},
        .limits = config->limits,
        .seed = seed,
        .tick_rate_hz = (uint32_t)config->tick_rate_hz.value,
        .paused = config->paused,
    };
}

static bool load_files(void *files, wd_runtime *runtime, wd_game *game, wd_error *error) {
    return wd_script_load_files(files, runtime, game, error);
}

bool wd_game_read_files(const wd_config *config, wd_game_files *files, wd_error *error) {
    wd_engine *engine = wd_engine_create(&(wd_engine_def){
        .name = "",
        .host = {.context = files, .stopwatch_ns = read_stopwatch, .load_game = load_files},
        .limits = config->limits});
    bool ok = wd_engine_read_game(engine, error);
    wd_engine_destroy(engine);
    return ok;
}
