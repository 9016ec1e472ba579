/* What an engine is given by the program that hosts it. */
#ifndef ENGINE_HOST_H
#define ENGINE_HOST_H

#include "base/buffer.h"
#include "base/pool.h"
#include "worldd/error.h"

typedef struct wd_runtime wd_runtime; /* see runtime.h */
typedef struct wd_game wd_game;

typedef enum wd_log_level { WD_LOG_DEBUG, WD_LOG_INFO, WD_LOG_WARN, WD_LOG_ERROR } wd_log_level;

typedef struct wd_now {
    uint64_t monotonic_ns;
    double unix_seconds;
} wd_now;

#define WD_NEVER UINT64_MAX

/* What the engine asks of its host. */
typedef struct wd_engine_host {
    void *context;

    /* Monotonic. For timings, and to cut long work into slices; never for game state. */
    uint64_t (*stopwatch_ns)(void *context);

    /* The text may hold anything that a game or client wrote, control characters too. */
    void (*log)(void *context, wd_log_level level, const char *world, wd_bytes text);

    /* Reads the world's game into `game` (game.h), at the start and for each reload. NULL if it has
     * none. */
    bool (*load_game)(void *context, wd_runtime *runtime, wd_game *game, wd_error *error);

    /* Threads for parallel systems, which give the same results without any. They read the
     * stopwatch too.
     */
    wd_thread_pool pool;
} wd_engine_host;

#endif
