/* A session is one connection's side of an engine: bytes in, and bytes out. See wd_session_open. */
#ifndef ENGINE_SESSION_H
#define ENGINE_SESSION_H

#include "protocol/methods.h"

typedef struct wd_session wd_session;

/* Who the host has found a connection to be, from the token in its `join`. */
typedef struct wd_credentials {
    wd_bytes identity;
    wd_role role;
    wd_bytes claims;   /* the token's, as a MessagePack map */
    const char *token; /* a guest's new or renewed one, for the reply; or NULL */
} wd_credentials;

void *wd_session_user(const wd_session *session);

/* A packed list of addresses, or nothing, for the reply to `join`. It is copied. */
void wd_session_name_nodes(wd_session *session, wd_bytes nodes);

/* How many connections the daemon has, counting this one. A player's `join` must leave room for
 * others.
 */
void wd_session_note_connections(wd_session *session, size_t connections);
bool wd_session_is_a_players(const wd_session *session);

/* Takes input, which may end in the middle of a message. */
void wd_session_receive(wd_session *session, wd_bytes input);

/* The peer will send no more. What it sent whole is still answered, and then the session closes. */
void wd_session_end_input(wd_session *session);

/* False while too much is unanswered or unsent: stop reading until it is ready again. */
bool wd_session_wants_input(const wd_session *session);

/* Whole messages to send. The host empties it, or swaps an empty buffer in. */
wd_buffer *wd_session_output(wd_session *session);

/* Takes the output and empties it, which is quicker. The bytes last until the engine is next
 * called. */
wd_bytes wd_session_take_output(wd_session *session);

/* How much the host has taken and not yet written to the socket. */
void wd_session_set_unsent(wd_session *session, size_t unsent_bytes);

/* The memory that the session's own buffers take. */
size_t wd_session_buffer_bytes(const wd_session *session);

/* Drops what is unanswered, and ends the output with a `closing` notification. */
void wd_session_close(wd_session *session, const char *code, const char *message);

/* True once the output is all that there will be: send it, close the socket and release. */
bool wd_session_closing(const wd_session *session);

/* The code in its `closing` notification; "" if it has none. */
const char *wd_session_closing_code(const wd_session *session);

/* The host is done with it. Whole requests that it had received still take effect. */
void wd_session_release(wd_session *session);

#endif
