/* Holding what each client is sent against what the model says. A difference fails the run. */
#ifndef MODEL_COMPARE_H
#define MODEL_COMPARE_H

#include "engine/engine.h"
#include "model.h"
#include "support/copy.h"

enum { MOST_SUBSCRIPTIONS = 2 };

typedef struct subscription {
    uint64_t id; /* zero if it is not in use */
    value query, options;
    value select; /* by name, however it was given */
    copy copy;
    bool is_new;             /* in this round */
    unsigned deltas;         /* in this round */
    uint64_t stale_since_ns; /* while `rate` holds a change back */
} subscription;

typedef struct client {
    caller caller;
    wd_session *session;
    uint64_t seq;
    subscription subscriptions[MOST_SUBSCRIPTIONS];

    /* What came in this round. */
    value replies, events;
    size_t next_reply;
} client;

/* compare_replies.c */
void compare_reply(const request *modelled, value method, value expected, value error,
                   value result);
void compare_events(const model *world, const client *self);

/* compare_copies.c: `is_news` is false after a round that changed nothing. */
void compare_copies(const model *world, client *self, bool is_news, uint64_t now_ns);

#endif
