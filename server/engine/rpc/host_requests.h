/* The requests that wait for the host, or that it is doing. See engine/host_request.h.
 *
 * A session's later requests wait until the host has finished. Mail has host requests of its own.
 */
#ifndef ENGINE_RPC_HOST_REQUESTS_H
#define ENGINE_RPC_HOST_REQUESTS_H

#include "commit/handover.h"
#include "rpc/request.h"

typedef struct wd_queued_request {
    wd_host_request request; /* first, so that the host's pointer is to this too */
    wd_session *session;     /* that waits for it, if any */
    uint64_t after_version;  /* which must be on disk first */
    bool is_taken;

    /* What `request` points to. */
    wd_buffer bytes, claims, label;
    wd_side_image image;
    wd_handover handover;
} wd_queued_request;

/* One that no session waits for. */
wd_queued_request *wd_host_requests_add(wd_rpc *rpc);

/* The request is answered once the host has done it. That waits for what its connection wrote
 * before, such as the snapshot that it names. */
wd_queued_request *wd_request_queue_for_host(wd_request *request, bool with_args);
bool wd_request_hand_on(wd_request *request);

const wd_host_request *wd_host_requests_take(wd_rpc *rpc);
void wd_host_requests_finish(wd_rpc *rpc, const wd_host_request *request, wd_bytes result,
                             const wd_error *error);

/* Whether the host has taken one that replaces the world. */
bool wd_host_requests_are_replacing(const wd_rpc *rpc);
void wd_host_requests_free(wd_rpc *rpc);

/* points.c. Has the host put `source` in the world's place, or else the point that the request
 * names. */
bool wd_request_replace_world(wd_request *request, wd_state *source, bool force, bool reuses_ids);

/* See wd_engine_begin_restore. */
const wd_host_request *wd_rpc_begin_restore(wd_rpc *rpc, const wd_group_restore *restore,
                                            wd_error *error);

#endif
