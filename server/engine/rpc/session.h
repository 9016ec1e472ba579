/* One connection's requests, replies and output.
 *
 *     input: [ done | whole requests that wait | the start of the next ]
 *     held: replies, in order, that wait for their tick to end or to reach the disk
 *     output: for the host; it lies in the subscriber, which adds deltas to it */
#ifndef ENGINE_RPC_SESSION_H
#define ENGINE_RPC_SESSION_H

#include "protocol/frame.h"
#include "protocol/message.h"
#include "rpc/rpc.h"

typedef struct wd_held_reply {
    uint64_t version; /* of the world, which must be finished or, for `needs_disk`, durable */
    uint64_t id;
    uint32_t size_bytes;
    uint32_t subscription : 30; /* that starts with this reply; else zero */
    bool is_write : 1;          /* with an id */
    bool needs_disk : 1;
} wd_held_reply;

/* Which of the wd_rpc's lists it is in. */
enum {
    WD_IN_WRITERS = 1,
    WD_IN_RUNNABLE = 2,
    WD_IN_HOLDERS = 4,
    WD_IN_ENDED = 8,
    WD_IN_THROTTLED = 16
};

struct wd_session {
    wd_subscriber subscriber; /* first, so that a subscriber is its session */
    wd_rpc *rpc;
    void *user;
    uint64_t id;
    size_t index; /* in the wd_rpc's `sessions` */
    unsigned lists;

    wd_role role;
    struct wd_player *person; /* whom it joined as, in any role; NULL without an identity */
    wd_sessions *of_identity; /* all the sessions of that person, this one too */
    bool has_credentials, must_join, in_world, ack_applied;
    wd_buffer identity, claims, token, nodes;
    size_t connections; /* of the daemon, when this one came */

    wd_buffer input;
    size_t next_at, framed_bytes;
    wd_scanner scanner;
    WD_VECTOR(uint32_t) sizes; /* of the whole requests, from `next_size` on */
    size_t next_size;
    const wd_method *next_method; /* NULL until it has been looked up */
    bool next_is_read, next_needs_tick, awaits_store;
    uint64_t steps_left;                    /* of a `step` that has yet to be answered */
    struct wd_queued_request *host_request; /* that its last request waits for */
    uint64_t last_id;
    bool last_has_id;
    const wd_method *last_method;
    struct wd_transfer *transfer;
    uint64_t debt_ns;

    wd_buffer held;
    size_t held_at;
    WD_VECTOR(wd_held_reply) replies; /* from `next_reply` on */
    size_t next_reply;

    bool wanted_input, input_ended;
    wd_buffer farewell; /* to follow the last reply */
    bool closing, released;
    char closing_code[24];
};

static inline size_t wd_session_waiting(const wd_session *session) {
    return session->sizes.count - session->next_size;
}

static inline wd_bytes wd_session_next(const wd_session *session) {
    return (wd_bytes){session->input.data + session->next_at,
                      session->sizes.items[session->next_size]};
}

static inline bool wd_session_is_deferred(const wd_session *session) {
    return session->steps_left || session->host_request;
}

void wd_session_pop(wd_session *session);

/* The player whose sight bounds what it may see; NULL for any other role. */
static inline wd_player *wd_session_player(const wd_session *session) {
    return session && session->role == WD_PLAYER ? session->person : NULL;
}

static inline wd_viewer *wd_session_viewer(const wd_session *session) {
    wd_player *player = wd_session_player(session);
    return player ? &player->viewer : NULL;
}

static inline bool wd_session_is_listening(const wd_session *session) {
    return session->in_world && !session->closing && !session->released;
}

uint64_t wd_session_soft_bytes(const wd_session *session);
uint64_t wd_session_hard_bytes(const wd_session *session);

/* True if the client has so much to read that its requests must wait. */
bool wd_session_is_backed_up(const wd_session *session);

/* Call it after any change to a session. It lists the session for the host, and ends it if that is
 * due. */
void wd_session_review(wd_session *session);
void wd_session_enlist(wd_session *session, wd_sessions *list, unsigned flag);

/* Takes no more requests, and closes once those that have taken effect are answered. */
void wd_session_dismiss(wd_session *session, const char *code, const char *message);
void wd_session_close_for_backlog(wd_session *session);

/* Sets the `closing` notification that will end its output. */
void wd_session_set_farewell(wd_session *session, const char *code, const char *message);
void wd_session_drop_replies(wd_session *session);

/* Its host request, if it has one, goes on without it. */
void wd_session_disown_host_request(wd_session *session);

#endif
