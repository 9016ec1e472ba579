/* A host request in progress: what was asked, its outcome, and the completion that takes that.
 *
 * Engines, connections that have joined no world, other nodes and a group's coordinator all ask in
 * this one form. Whoever holds a call owns it, until they pass it on or complete it. */
#ifndef HOST_HOST_CALL_H
#define HOST_HOST_CALL_H

#include "engine/host_request.h"
#include "mailbox.h"

typedef struct wd_hosted wd_hosted;
typedef struct wd_host_call wd_host_call;

typedef void wd_host_call_handler(void *context, wd_host_call *call);

/* Runs on the thread of `mailbox`. The call is freed when the handler returns. */
typedef struct wd_completion {
    wd_mailbox *mailbox;
    wd_host_call_handler *handler;
    void *context;
} wd_completion;

struct wd_host_call {
    wd_host_request request;
    wd_completion completion;

    wd_hosted *from;        /* the world that asks, or NULL */
    uint64_t engine_number; /* which of that world's engines */

    bool is_remote; /* another node asks, and will ask again after WD_REDIRECT */
    char *game;     /* that the other node chose for a new world; freed with the call */

    wd_buffer result;
    wd_error error; /* WD_OK if it went well */
};

/* Copies the request's bytes, world and claims, so mail can outlive the engine that sent it. */
wd_host_call *wd_host_call_create(const wd_host_request *request, wd_completion completion);

/* Gives the request an image of the call's own, from a run of sized parts, which it copies. */
void wd_host_call_set_image(wd_host_call *call, wd_bytes parts);

/* Passes the call to a handler on another thread. */
void wd_host_call_post(wd_host_call *call, wd_mailbox *mailbox, wd_host_call_handler *handler,
                       void *context);

/* Runs `work` on libuv's pool, and then passes the call to `then` on the loop's thread. */
void wd_host_call_run_blocking(wd_host_call *call, uv_loop_t *loop, wd_host_call_handler *work,
                               wd_host_call_handler *then, void *context);

/* From any thread. The completion never runs before this returns on its own thread. */
void wd_host_call_complete(wd_host_call *call);

#endif
