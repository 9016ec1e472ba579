/* A host for the engine with a clock and a disk that the test controls. */
#ifndef TESTS_SIM_H
#define TESTS_SIM_H

#include "engine/engine.h"
#include "engine/game.h"
#include "engine/runtime.h"
#include "protocol/message.h"

#define MS UINT64_C(1000000)

typedef struct sim {
    wd_engine *engine;
    wd_engine_def def;
    uint64_t now_ns, deadline_ns;
    uint64_t stopwatch_reading_ns; /* that passes at each, so that all timed work has a cost */

    bool (*declare)(wd_runtime *runtime, wd_game *game,
                    wd_error *error); /* in place of the usual game */
    uint64_t work_ns;                 /* that the usual game's one system takes */
    uint64_t system_runs;

    const wd_commit *commit; /* in flight */
    bool disk_is_stuck;
    WD_VECTOR(wd_buffer) disk;

    msgpack_zone zone;
    uint64_t last_id;
} sim;

/* Fill in what differs from the usual beforehand. The disk is read if it holds anything. */
void sim_start(sim *self);
void sim_crash(sim *self);
void sim_free(sim *self);

/* One round of a host's loop, and then rounds until that much time has passed. */
void sim_round(sim *self);
void sim_run(sim *self, uint64_t duration_ns);

/* Values are written as in JSON, but with single quotes. */
void sim_pack(wd_buffer *out, const char *text);
void sim_send(sim *self, wd_session *session, const char *method, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The next reply, which lasts as long as the sim; false if there is none yet. */
bool sim_take(sim *self, wd_session *session, wd_message *reply);

/* Runs until there is one. It must be no error. */
const msgpack_object *sim_await(sim *self, wd_session *session);

#endif
