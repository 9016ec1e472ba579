/* What an engine cannot do by itself, because it involves the store or other worlds.
 *
 * After `wd_engine_advance` a host takes each request, does it on whatever threads it likes, and
 * finishes it on the engine's own. An engine must outlive the requests that were taken from it. */
#ifndef ENGINE_HOST_REQUEST_H
#define ENGINE_HOST_REQUEST_H

#include "engine/commit.h"
#include "protocol/methods.h"

typedef enum wd_host_request_kind {
    /* A method that is WD_BY_HOST, from a connection whose role allows it, or `create_world` from a
     * game. The number of arguments and the keys of the options have been checked, and no more.
     * Also `reload`, and `snapshot` and `restore` with the option `all`: see group.h. */
    WD_HOST_REQUEST_METHOD,

    /* Hand `bytes` to wd_engine_accept_mail of the world called `world`, and finish this once that
     * gives its receipt. WD_NOT_FOUND returns the mail, and any other failure has it sent again. */
    WD_HOST_REQUEST_MAIL,

    /* This temporary world asks to be dropped. */
    WD_HOST_REQUEST_CLOSE,

    /* No engine makes these: a host's own request about a group of worlds. */
    WD_HOST_REQUEST_STEP,
} wd_host_request_kind;

/* A request does not change until it is finished, so any thread may read it. */
typedef struct wd_host_request {
    wd_host_request_kind kind;
    wd_method_id method;
    wd_bytes bytes;    /* a method's packed list of arguments, or mail */
    const char *world; /* NULL if a connection asks */
    wd_bytes claims;   /* from the token of the connection that asks, if it has one */

    /* The label of the point that `drop_label` deletes at once, when the store is short of space.
     */
    const char *label;

    /* A snapshot: of the present for a `fork` that names no point, or what `import` was given.
     * An import with the option `create` comes as a `create_world` that has one. */
    const wd_commit *image;

    /* For `restore` and `import`, during which this world stands still and makes no commit. Make an
     * engine whose origin is WD_REPLACES, restore the point or image and then `carried_over` into
     * it, and start it. Only then write to this world's store: `present`, which is a labelled
     * snapshot, and then the new engine's first commit. If this request then finishes well, this
     * engine answers, closes its sessions with `reopening` and has stopped. If it fails, this
     * engine goes on. */
    const wd_commit *present;
    wd_bytes carried_over;
} wd_host_request;

#endif
