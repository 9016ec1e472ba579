/* The messages that a connection sends before it belongs to a world.
 *
 * The lobby answers only what it refuses. The first message that it lets through stays at the front
 * of the input, for the world's engine to answer. */
#ifndef GATE_LOBBY_H
#define GATE_LOBBY_H

#include "gate/auth.h"
#include "protocol/frame.h"

typedef struct wd_lobby_rules {
    const wd_limits *limits;
    wd_auth *auth; /* NULL without auth */

    /* NULL, with an error, if there is none. WD_REDIRECT says that another node may have it. */
    void *(*find_world)(void *context, wd_bytes name, wd_error *error);
    void *context;
} wd_lobby_rules;

/* All zero is a new connection's. */
typedef struct wd_lobby {
    wd_scanner scanner;
    uint64_t refusals;

    /* Without auth, what follows a refused join was not meant for `main`, or for an admin. */
    size_t astray_bytes; /* of the input that came with it */
    bool must_join;      /* it named an identity or a role */
} wd_lobby;

typedef enum wd_lobby_step {
    WD_LOBBY_MORE,   /* read again when there is more input */
    WD_LOBBY_ASK,    /* take a message that needs no world off the input, and answer it */
    WD_LOBBY_LOCATE, /* find the world named in `args`; then read again, or turn the message away */
    WD_LOBBY_ENTER,  /* open a session, and give it the input */
    WD_LOBBY_CLOSE,  /* close with `error` */
} wd_lobby_step;

typedef struct wd_lobby_outcome {
    void *world;
    wd_admission admission; /* nobody without auth; for the caller to free */
    wd_error error;

    /* What is asked: the message's size, and its packed arguments, for the caller to free. */
    wd_method_id method;
    size_t size_bytes;
    wd_buffer args;
} wd_lobby_outcome;

/* Takes the messages that it refuses off `input`, and adds its answers to `replies`. */
wd_lobby_step wd_lobby_read(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                            double now_unix_seconds, wd_buffer *replies, wd_lobby_outcome *outcome);

/* Answers a message whose world is not to be had here, and takes it off `input`. `address` goes
 * with WD_REDIRECT. False if the connection is to close with `error`. */
bool wd_lobby_turn_away(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                        size_t size_bytes, wd_bytes address, wd_buffer *replies, wd_error *error);

/* Adds the answer, if any is due, to the message at the front of `packed`. */
void wd_lobby_refuse(wd_bytes packed, const wd_error *error, wd_buffer *replies);

#endif
