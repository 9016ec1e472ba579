/* The sessions of each identity. A player begins to leave when the last of theirs stops playing. */
#ifndef ENGINE_RPC_IDENTITIES_H
#define ENGINE_RPC_IDENTITIES_H

#include "rpc/session.h"

/* Gives the session its `person`, and takes that away. */
void wd_identity_add(wd_session *session, wd_bytes identity);
void wd_identity_remove(wd_session *session);

/* The session will run no more requests. The grace period does not wait for its socket to drain. */
void wd_identity_note_end(const wd_session *session);

/* Counts the sessions of its identity that have the role of a player. One whose peer has gone still
 * plays until the requests that it sent have run, unless `only_open`. */
size_t wd_identity_count_playing(const wd_session *session, bool only_open);

#endif
