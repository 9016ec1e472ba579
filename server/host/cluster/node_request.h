/* A host call and its reply as messages between nodes. The layout is part of the database's format.
 *
 * Each begins with a u32 kind and the u64 number that the asker chose. A request goes on with its
 * sized method (empty for mail), world, game, bytes and claims, and then any image's sized
 * parts; a reply with a u32 code, and a sized message and result, and then any sized fields of the
 * error, which format 1 did not have. */
#ifndef CLUSTER_NODE_REQUEST_H
#define CLUSTER_NODE_REQUEST_H

#include "host_call.h"

/* `game` is the one that a new world gets, or NULL. */
void wd_node_request_write(wd_buffer *out, uint64_t number, const wd_host_request *request,
                           const char *game);

/* NULL if the message is no request. A call that this worldd cannot serve has its error set. */
wd_host_call *wd_node_request_read(wd_bytes message, wd_completion completion, uint64_t *number);

void wd_node_reply_write(wd_buffer *out, uint64_t number, const wd_host_call *call);

/* Returns the number of the request, or zero if it is no reply. `result` points into `message`. */
uint64_t wd_node_reply_read(wd_bytes message, wd_error *error, wd_bytes *result);

#endif
