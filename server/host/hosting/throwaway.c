#include "hosting/throwaway.h"

#include "clock.h"
#include "gate/lobby.h"
#include "script/testing.h"

static wd_engine *open_world(const wd_config *config, const wd_game_folder *game, wd_error *error) {
    wd_engine_def def = wd_games_engine_def(config, WD_MAIN_WORLD, game);
    def.paused = true;
    wd_engine *engine = wd_engine_create(&def);
    if (!wd_engine_start(engine, wd_clock_now(), error)) {
        wd_engine_destroy(engine);
        return NULL;
    }
    if (wd_engine_take_commit(engine)) {
        wd_engine_commit_done(engine);
    }
    return engine;
}

bool wd_throwaway_check(const wd_config *config, const wd_games *games, wd_error *error) {
    for (size_t i = 0; i < games->count; i++) {
        wd_engine *engine = open_world(config, &games->items[i], error);
        if (!engine) {
            return false;
        }
        wd_engine_destroy(engine);
        printf("%s: ok\n", games->items[i].path);
    }
    return true;
}

bool wd_throwaway_test(const wd_config *config, const wd_games *games, wd_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < games->count; i++) {
        wd_engine_def def = wd_games_engine_def(config, WD_MAIN_WORLD, &games->items[i]);
        def.seed = config->seed.given ? config->seed.value : 1; /* so that a failure repeats */
        ok = wd_script_test(games->items[i].path, &def, stdout, error);
    }
    return ok;
}
