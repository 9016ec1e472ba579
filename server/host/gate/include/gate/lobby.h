/* The messages that a connection sends before it belongs to a world.
 *
 * The lobby answers only what it refuses. The first message that it lets through stays at the front
 * of the input, for the world's engine to answer. */
#ifndef GATE_LOBBY_H
#define GATE_LOBBY_H

#include "gate/auth.h"
#include "protocol/frame.h"

#define WD_MAIN_WORLD "main"

typedef struct wd_lobby_rules {
    const wd_limits *limits;
    wd_auth *auth; /* NULL without auth */

    /* NULL with WD_NOT_FOUND or WD_STORAGE_ERROR, or with WD_OK if it will open in a moment. */
    void *(*find_world)(void *context, wd_bytes name, wd_error *error);
    void *context;
} wd_lobby_rules;

/* All zero is a new connection's. */
typedef struct wd_lobby {
    wd_scanner scanner;
    uint64_t refusals;
} wd_lobby;

typedef enum wd_lobby_step {
    WD_LOBBY_MORE,  /* read again when there is more input */
    WD_LOBBY_WAIT,  /* read again when a world has opened */
    WD_LOBBY_ENTER, /* open a session, and give it the input */
    WD_LOBBY_CLOSE, /* close with `error` */
} wd_lobby_step;

typedef struct wd_lobby_outcome {
    void *world;
    wd_pass pass; /* nobody without auth; for the caller to free */
    wd_error error;
} wd_lobby_outcome;

/* Takes the messages that it refuses off `input`, and adds its answers to `replies`. */
wd_lobby_step wd_lobby_read(wd_lobby *lobby, const wd_lobby_rules *rules, wd_buffer *input,
                            double now_unix_seconds, wd_buffer *replies, wd_lobby_outcome *outcome);

#endif
