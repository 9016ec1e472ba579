/* One engine with its clients, and the model beside it.
 *
 * A round sends requests, lets the engine run, and only then runs the model on the same requests.
 * Connections that write in one tick are served in the order that they began to wait. */
#ifndef MODEL_RIG_H
#define MODEL_RIG_H

#include "compare.h"
#include "engine/host_request.h"
#include "generate.h"
#include "support/disk.h"

enum { CLIENT_COUNT = 8, MOST_SENT = 32 };

#define TICK_NS (UINT64_C(1000000000) / TICK_RATE_HZ)

typedef struct sent {
    client *from;
    operation op;
    uint64_t id; /* zero for a notification */
} sent;

typedef struct stored_point {
    const char *label;
    disk disk;
} stored_point;

typedef struct rig {
    const char *name; /* of its world */
    model model;
    generator generator;
    wd_engine *engine;
    wd_engine *successor; /* that rig_open takes in place of what is on the disk */
    struct rig *fork;     /* that hosts what `fork` makes */
    disk disk;
    WD_VECTOR(stored_point) points;
    uint64_t now_ns, last_id;
    edition edition; /* that the next load reads */
    client clients[CLIENT_COUNT];
    uint64_t changes_compared;
    bool seq_changed;
} rig;

/* rig_host.c */
wd_now rig_now(const rig *self);
void rig_open(rig *self);
void rig_store(rig *self, const wd_commit *commit);
void rig_serve(rig *self, const wd_host_request *asked);
void rig_free(rig *self);

/* rig.c */
void rig_close(rig *self);

sent rig_send(rig *self, client *from, operation op, bool wants_reply);

/* Moves the clock, runs the engine until it rests, and reads what the clients were sent. */
void rig_run(rig *self, uint64_t elapsed_ns);

/* Sends a request, and runs the engine without moving the clock. */
sent rig_ask(rig *self, client *from, const char *method, value args);

/* The client's next reply, which must be to this request and no error. */
value rig_result(sent request_sent);

/* The next reply, whole. */
value rig_reply(sent request_sent);

/* Runs the request on the model, and compares the reply. Gives the engine's result. */
value rig_compare(rig *self, sent request_sent);

/* Compares the events and copies. */
void rig_end_round(rig *self);

void rig_disconnect(rig *self, client *leaving);

#endif
