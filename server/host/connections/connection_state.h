/* What connection.c, which moves a connection's bytes, shares with greeting.c, which reads those
 * that come before a session, question.c and deadlines.c. */
#ifndef HOST_CONNECTION_STATE_H
#define HOST_CONNECTION_STATE_H

#include "connections/connection.h"
#include "connections/link.h"

typedef enum wd_phase {
    WD_GREETING,
    WD_IDLE, /* between HTTP requests */
    WD_ASKING,
    WD_WAITING,
    WD_IN_SESSION,
    WD_DRAINING,
    WD_LINGERING,
    WD_CLOSED
} wd_phase;

struct wd_connection {
    /* What a tick's output touches comes first. */
    wd_crowd *crowd;
    wd_session *session;
    wd_phase phase;
    int events;       /* that the loop is watching for */
    bool input_ended; /* by the socket or by the channel */
    bool discarded;   /* input was discarded lately */
    uint8_t counts_to_skip;
    size_t counted_bytes, reported_unsent_bytes;
    bool counts_as_a_players;
    uint64_t timer_ns; /* WD_NEVER unless the timer is running */
    wd_buffer held;    /* input that came before the session */
    wd_link link;

    wd_hosted *world;
    wd_pass pass; /* while it waits for its world */
    wd_error *refusal;
    wd_lobby lobby;
    wd_exchange *exchange;
    bool responding; /* the exchange is to go on when the socket has room */

    uint64_t phase_began_ns;
    uint64_t heard_ns;  /* when input last came */
    uint64_t pinged_ns; /* zero unless a WebSocket ping has gone out since then */

    /* Of the token, for a session that ends with it; otherwise zero. */
    double expires_unix_seconds;
    const wd_key *key;

    LIST_ENTRY(wd_connection) in_crowd, in_waiting;
    TAILQ_ENTRY(wd_connection) in_idle;
    uv_poll_t poll;
    uv_timer_t timer;
    int holds; /* its open handles, and a question that is out */
};

/* connection.c. Settle once after each event, whatever was done. */
void wd_connection_enter(wd_connection *connection, wd_phase phase);
void wd_connection_begin_closing(wd_connection *connection, const char *code, const char *message);
void wd_connection_finish(wd_connection *connection, const char *code);
void wd_connection_settle(wd_connection *connection);
void wd_connection_unhold(wd_connection *connection);

/* greeting.c: does what can be done with the input that is held. */
void wd_greeting_advance(wd_connection *connection);

/* question.c: takes a request that needs no world off the held input, and later answers it. */
void wd_question_ask(wd_connection *connection, const wd_lobby_outcome *outcome);

/* deadlines.c: makes sure that the timer fires no later than the next one. */
void wd_deadlines_arm(wd_connection *connection);

#endif
