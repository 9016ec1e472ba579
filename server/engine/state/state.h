/* The bottom layer of an engine: one world, the lasting records beside it, its time, and the
 * transactions that undo them together. It calls nothing above it. */
#ifndef ENGINE_STATE_H
#define ENGINE_STATE_H

#include "engine/host.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "state/builtins.h"
#include "state/clock.h"
#include "state/log.h"
#include "state/names.h"
#include "state/pools.h"
#include "state/records.h"
#include "state/versions.h"
#include "world/edit.h"
#include "world/entity.h"
#include "world/family.h"

#define WD_SECOND_NS UINT64_C(1000000000)

/* The present moment. It stays at one address for the engine's life, and is not to be written. */
typedef struct wd_moment {
    double dt_seconds;
    double time_seconds; /* simulated */
    double unix_seconds;
    uint64_t tick;
    wd_bytes caller;   /* in a command, else with NULL data */
    bool is_read_only; /* the code that is running may change nothing */
    bool has_seq;
    uint64_t seq;
} wd_moment;

typedef struct wd_counters {
    uint64_t requests, refusals, script_errors, overruns, deltas, delta_bytes, events;
    uint64_t failures_dropped;
} wd_counters;

/* Why a world may not be running. */
typedef struct wd_status {
    bool read_only; /* the store is failing: no ticks or writes until a commit succeeds */
    bool stopping;
    bool is_held;      /* see engine/group.h */
    bool stands_still; /* it is held, or the host is replacing it */
} wd_status;

struct wd_state {
    wd_world *world;
    wd_schema *schema;
    wd_records records;
    uint64_t random; /* the generator's state */

    wd_clock clock;
    wd_moment moment;
    wd_now now;
    double late_seconds; /* how long ago the timer or wait that is being handled was due */
    bool in_tick;
    bool is_stepping;    /* this tick was asked for by `step` */
    bool is_catching_up; /* the last tick ended after the next was due */
    uint64_t epoch;
    wd_versions versions;
    wd_status status;

    char *name, *game_name;
    uint64_t uid;       /* tells this world from any other that has had its name */
    bool is_temporary;  /* it is never stored, so each version counts as durable at once */
    bool public_owners; /* the game's setting */
    wd_engine_host host;
    wd_limits limits;
    wd_decoder script_decoder; /* for values that game code writes */

    wd_arena scratch; /* each call rewinds what it took */
    wd_log log;
    wd_counters counters;
    uint64_t work_ns; /* what the request that is running is charged */
};

/* What a call is charged for each row that it changes or encodes, and that it only looks at. */
enum { WD_TOUCHED_ROW_NS = 60, WD_EXAMINED_ROW_NS = 2 };

/* Makes an empty world with no limits, so that any stored one fits. `game_name` may be NULL. */
void wd_state_init(wd_state *state, const char *name, const char *game_name,
                   const wd_engine_host *host, const wd_limits *limits);
void wd_state_apply_limits(wd_state *state);
void wd_state_free(wd_state *state);

/* Everything that may fail part way runs between these. `end` undoes it unless `ok`. */
void wd_state_begin(wd_state *state);
bool wd_state_end(wd_state *state, bool ok);

/* The world as it now is becomes a version. */
void wd_state_make_version(wd_state *state);

/* Fails if the code that is running may change nothing. `what` names the write. */
bool wd_state_check_writable(const wd_state *state, const char *what, wd_error *error);

/* Game code that may change nothing runs between these. Each way to write refuses by itself, where
 * it can name the line; `end` undoes and reports whatever got past that. They do not nest. */
typedef struct wd_reading {
    size_t undo_position;
    uint64_t random;
} wd_reading;

void wd_state_begin_reading(wd_state *state, wd_reading *reading);
bool wd_state_end_reading(wd_state *state, const wd_reading *reading, bool ok, wd_error *error);

static inline uint64_t wd_state_stopwatch_ns(const wd_state *state) {
    return state->host.stopwatch_ns(state->host.context);
}

/* Whether a step of the tick, which began at that count of overruns, may make another call. */
static inline bool wd_state_may_overrun(const wd_state *state, uint64_t overruns_before) {
    return state->counters.overruns - overruns_before < state->limits.tick_overruns;
}

static inline wd_bytes wd_entity_key(const wd_entity *entity) {
    return (wd_bytes){entity, sizeof *entity};
}

#endif
