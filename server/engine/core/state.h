/* An engine's state, and what all its parts do with it. */
#ifndef ENGINE_STATE_H
#define ENGINE_STATE_H

#include "core/clock.h"
#include "core/ledger.h"
#include "core/log.h"
#include "core/pools.h"
#include "core/saving.h"
#include "core/unpacked.h"
#include "engine/game.h"
#include "engine/runtime.h"
#include "protocol/pack.h"
#include "world/edit.h"
#include "world/entity.h"
#include "world/family.h"

/* The built-in components, after the library's WD_PARENT. */
enum { WD_OWNER = 2, WD_GROUP, WD_MACHINE };

#define WD_SECOND_NS UINT64_C(1000000000)

typedef WD_VECTOR(wd_session *) wd_sessions;

/* What every `begin` remembers, since it changes too often to be logged each time. */
typedef struct wd_fleeting {
    uint64_t random;
    size_t notice_bytes, event_count;
    bool asks_to_close;
} wd_fleeting;

/* Letters from one other world. */
typedef struct wd_bag {
    wd_buffer letters;
    void *ticket;
    uint64_t version; /* that has their effects; zero until they are opened */
    bool is_too_new;  /* some wait for this world's upgrade, so the sender must try again */
} wd_bag;

typedef struct wd_mail {
    uint64_t mark;        /* tells this world from any other that has had its name */
    uint64_t due_ns;      /* when to look for letters to send */
    wd_map busy_until_ns; /* by receiver */
    bool has_unsaved, has_asked_to_close, has_told_of_too_new;
    WD_VECTOR(wd_bag) bags;
} wd_mail;

/* What an engine whose origin is WD_REPLACES has learnt from its legacy. */
typedef struct wd_replaced {
    uint64_t point_order; /* the ledger's last, before the legacy */
    bool is_of_format_1;  /* the point, which then has no contacts */
    bool must_fit;        /* it has a legacy, and is not forced */
    bool is_reopening;    /* it finishes a restore that a crash cut short */
    wd_buffer rewound;    /* the sized names of the contacts that go back with it */
} wd_replaced;

typedef struct wd_counters {
    uint64_t requests, refusals, script_errors, overruns, deltas, delta_bytes, events;
    uint64_t failures_dropped;
} wd_counters;

struct wd_engine {
    wd_world *world;
    wd_schema *schema;
    wd_ledger ledger;
    wd_fleeting fleeting;
    wd_clock clock;
    wd_moment moment;
    wd_now now;
    wd_saver saver;
    uint64_t epoch;
    wd_origin origin;
    bool read_only, stopping, is_leaving;
    bool has_shown_ids; /* to a client, perhaps, since it was opened */
    bool stands_still;  /* while it is held, or the host puts another world in its place */
    bool is_held;       /* see engine/group.h */
    bool sleeps;        /* its ticks would do nothing, so they are only counted, when it wakes */
    wd_buffer create_args;

    char *name, *game_name;
    wd_engine_host host;
    wd_limits limits;
    wd_decoder script_decoder;
    wd_arena scratch; /* each call rewinds what it took */
    wd_log log;
    wd_counters counters;

    wd_game *game; /* never NULL: without one it is empty */
    wd_buffer rejection;
    bool overran;
    wd_error last_script_error;
    wd_cursor swept, offsets_settled, parents_told;
    uint64_t offsets_schema_version;
    double late_seconds; /* how long ago the timer or wait that is being handled was due */
    wd_map coroutines;   /* an entity, to the index of the machine that holds one for it */

    wd_sessions sessions;
    wd_sessions writers;   /* whose next request waits for a tick, in rotation */
    wd_sessions runnable;  /* whose next request can run between ticks */
    wd_sessions throttled; /* whose player has used up their share of the time */
    wd_sessions holders;   /* with replies that wait */
    wd_sessions ready;     /* for the host */
    wd_sessions ended;     /* to be freed */
    size_t ready_taken;
    uint64_t last_session_id;
    msgpack_zone zone;
    bool in_tick, store_is_awaited;
    uint64_t work_ns;                           /* what the request that is running is charged */
    uint64_t throttled_until_ns;                /* when to look at `throttled` again */
    uint64_t late_work_paid_ns;                 /* see game/accounts.c */
    bool writers_were_left, runnable_were_left; /* the last time, for lack of time */
    bool is_stepping;

    wd_names players;
    wd_buffer notices;      /* events and kicks, until the end of the tick */
    wd_map events_by_payer; /* likewise */
    uint64_t event_bytes;   /* ever, times those that they went to */
    uint64_t death_checks;  /* since the tick began */
    struct wd_publisher *publisher;

    WD_VECTOR(struct wd_task *) tasks;
    wd_mail mail;
    wd_replaced replaced;
    size_t transfers;
};

static inline uint64_t wd_engine_stopwatch_ns(const wd_engine *engine) {
    return engine->host.stopwatch_ns(engine->host.context);
}

/* Whether a step of the tick, which began at that count of overruns, may make another call. */
static inline bool wd_engine_may_overrun(const wd_engine *engine, uint64_t overruns_before) {
    return engine->counters.overruns - overruns_before < engine->limits.tick_overruns;
}

void wd_engine_apply_limits(wd_engine *engine);

/* Stops it for good, with no last commit, and closes every session. */
void wd_engine_halt(wd_engine *engine, const char *code, const char *message);
void wd_engine_finish_stopping(wd_engine *engine);

/* Everything that may fail part way runs between these. `end` undoes it unless `ok`. */
void wd_engine_begin(wd_engine *engine);
bool wd_engine_end(wd_engine *engine, bool ok);

/* Game code that may change nothing runs between these. Each way to write refuses by itself, where
 * it can name the line; `end` undoes and reports whatever got past that. They do not nest. */
typedef struct wd_reading {
    size_t undo_position;
    uint64_t random;
} wd_reading;

void wd_engine_begin_reading(wd_engine *engine, wd_reading *reading);
bool wd_engine_end_reading(wd_engine *engine, const wd_reading *reading, bool ok, wd_error *error);

/* Logs and counts a callback's failure. `what` and `name` say whose, as in "the command" "heal". */
void wd_engine_report(wd_engine *engine, const char *what, const char *name, const wd_error *error);

/* The value of a component that is one string, such as @owner; no bytes if there is none. */
wd_bytes wd_entity_text(const wd_world *world, wd_entity entity, wd_component component);

static inline wd_bytes wd_entity_key(const wd_entity *entity) {
    return (wd_bytes){entity, sizeof *entity};
}

#endif
