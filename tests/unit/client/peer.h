/* A scripted daemon on loopback, for what a real one cannot be made to do. It runs on the test's
 * thread and polls the client while it waits, so a client that blocked would hang the test. */
#ifndef TESTS_CLIENT_PEER_H
#define TESTS_CLIENT_PEER_H

#include <criterion/criterion.h>

#include "base/buffer.h"
#include "worldd/client.h"

typedef struct peer {
    int listener, socket;
    char address[32];
    wd_client *client;
    wd_buffer input;
    wd_data *message; /* the last that it heard */
    wd_buffer log;    /* what the callbacks were told */
} peer;

void peer_listen(peer *self);

/* Listens, and opens a client that logs its events. */
void peer_start(peer *self, wd_client_def def);

/* Takes the client's next connection, and hears its `join`. */
void peer_accept(peer *self);
void peer_admit(peer *self, int epoch, const char *identity);
void peer_hang_up(peer *self);
void peer_stop(peer *self);

/* The next message must be this method with these arguments, as JSON; NULL takes any. */
void peer_hear(peer *self, const char *method, const char *args);

void peer_write(peer *self, wd_bytes bytes);
void peer_say(peer *self, const char *json);

/* These answer the last message heard. */
void peer_reply(peer *self, const char *result);
void peer_refuse(peer *self, const char *error);

/* Polls until the log is as long as `expected`, compares the two, and empties it. */
void peer_expect_log(peer *self, const char *expected);

/* Polls until the client has handled all that was said so far. */
void peer_settle(peer *self);

void peer_log(peer *self, const char *what, const wd_data *data);
wd_reply_fn peer_log_reply;

#endif
