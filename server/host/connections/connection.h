/* One peer, from its first byte to its last.
 *
 *     greeting <-> asking    |  waiting for its world -> in a session -> draining -> lingering
 *        <-> idle (HTTP)     |
 *        the main thread     |  its world's shard
 *
 * Closing a socket with unread input resets it, and the peer may then never see why. So a
 * connection that is done sends the rest, ends its output, and discards input until the peer closes
 * too. */
#ifndef HOST_CONNECTION_H
#define HOST_CONNECTION_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "gate/lobby.h"
#include "hosting/hosted.h"
#include "web/site.h"
#include "wire/channel.h"

typedef struct wd_connection wd_connection;

/* A connection on its way to another loop. */
typedef struct wd_handoff wd_handoff;

/* What the main thread needs for connections that belong to no world yet. */
typedef struct wd_reception {
    wd_tls_identity *identity; /* NULL without TLS */
    wd_lobby_rules rules;      /* whose worlds are wd_hosted */
    wd_site site;

    /* All are given the rules' context. */
    void (*hand_off)(void *context, wd_hosted *world, wd_handoff *handoff);
    void (*ask)(void *context, wd_host_call *call);
    wd_bytes (*nodes)(void *context); /* a packed list of a cluster's addresses, or none */
} wd_reception;

/* What all loops' connections add up to. Start with all zero. */
typedef struct wd_connection_totals {
    WD_VECTOR(struct wd_connection_set *) each;
    atomic_size_t count, buffer_bytes;
    atomic_size_t players_buffer_bytes; /* which count in those too */
} wd_connection_totals;

/* What the connections of one loop share. The owner fills in the first group, and zeroes the rest.
 */
typedef struct wd_connection_set {
    uv_loop_t *loop;
    wd_mailbox *mailbox;
    const wd_limits *limits;
    const wd_reception *reception; /* NULL on a shard */

    wd_connection_totals *totals;
    LIST_HEAD(, wd_connection) all, waiting;
    TAILQ_HEAD(, wd_connection) idle;            /* the longest idle first */
    size_t count, refused_count, greeting_count; /* the last includes the idle */
    atomic_size_t largest_bytes;                 /* none of its connections holds more */
    uv_timer_t shutdown;
    uint64_t shutdown_ends_ns;

    wd_channel_scratch scratch;
    wd_buffer received, replies;
} wd_connection_set;

/* Takes the descriptor over. With a `refusal`, the peer is told that in its own protocol. */
void wd_connection_open(wd_connection_set *set, int descriptor, const wd_error *refusal);

/* Takes the hand-off over. */
void wd_connection_arrive(wd_connection_set *set, wd_handoff *handoff);

/* For a session that its engine has named as ready. */
void wd_connection_serve(wd_connection *connection);

/* Any of these may take it out of the set, but its memory lasts until the loop's next turn. */
void wd_connection_retry_world(wd_connection *connection);
void wd_connection_close(wd_connection *connection, const char *code, const char *message);
void wd_connection_drop(wd_connection *connection);

wd_connection *wd_connection_next(const wd_connection *connection);
wd_connection *wd_connection_next_waiting(const wd_connection *connection);
size_t wd_connection_buffer_bytes(const wd_connection *connection);
bool wd_connection_is_a_players(const wd_connection *connection);

/* Whether it is closing, its peer has everything, and no input has come since this was last asked.
 */
bool wd_connection_is_spent(wd_connection *connection);

#endif
