/* The parts of an engine. */
#ifndef ENGINE_PARTS_H
#define ENGINE_PARTS_H

#include "core/saving.h"
#include "engine/game.h"
#include "engine/runtime.h"
#include "methods/unpacked.h"

typedef WD_VECTOR(wd_session *) wd_sessions;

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
    bool has_asked_to_close, has_told_of_too_new;
    WD_VECTOR(wd_bag) bags;
} wd_mail;

/* What an engine whose origin is WD_REPLACES has learnt from its legacy. */
typedef struct wd_replaced {
    uint64_t point_order; /* of the last system record, before the legacy */
    bool is_of_format_1;  /* the point, which then has no contacts */
    bool must_fit;        /* it has a legacy, and is not forced */
    bool is_reopening;    /* it finishes a restore that a crash cut short */
    wd_buffer rewound;    /* the sized names of the contacts that go back with it */
} wd_replaced;

/* What is done for players: see game/accounts.h. */
typedef enum wd_work_kind { WD_WORK_REQUESTS, WD_WORK_DELTAS, WD_WORK_KINDS } wd_work_kind;

/* When the work that was done for them while the tick was late will have been paid for. */
typedef struct wd_late_work {
    uint64_t paid_ns, reserve_paid_ns;
} wd_late_work;

struct wd_engine {
    wd_state state;
    wd_ops ops;
    wd_saver saver;
    wd_origin origin;
    bool read_only, stopping, is_leaving;
    bool has_shown_ids; /* to a client, perhaps, since it was opened */
    bool stands_still;  /* while it is held, or the host puts another world in its place */
    bool is_held;       /* see engine/group.h */
    bool sleeps;        /* its ticks would do nothing, so they are only counted, when it wakes */
    wd_buffer create_args;

    wd_game *game; /* never NULL: without one it is empty */
    wd_buffer rejection;
    bool overran;
    wd_error last_script_error;
    wd_cursor swept, offsets_settled, parents_told;
    uint64_t offsets_schema_version;
    wd_map coroutines; /* an entity, to the index of the machine that holds one for it */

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
    bool store_is_awaited;
    uint64_t throttled_until_ns; /* when to look at `throttled` again */
    wd_late_work late_work[WD_WORK_KINDS];
    bool writers_were_left, runnable_were_left; /* the last time, for lack of time */
    bool is_stepping;
    bool is_catching_up; /* the last tick ended after the next was due */

    wd_names players;
    size_t players_after_sweep;
    uint64_t death_checks; /* since the tick began */
    struct wd_publisher *publisher;

    WD_VECTOR(struct wd_task *) tasks;
    wd_mail mail;
    wd_replaced replaced;
    size_t transfers;
};

/* Stops it for good, with no last commit, and closes every session. */
void wd_engine_halt(wd_engine *engine, const char *code, const char *message);
void wd_engine_finish_stopping(wd_engine *engine);

/* Logs and counts a callback's failure. `what` and `name` say whose, as in "the command" "heal". */
void wd_engine_report(wd_engine *engine, const char *what, const char *name, const wd_error *error);

#endif
