/* What an engine cannot do by itself, because it involves the store or other worlds.
 *
 * After `wd_engine_advance` a host takes each request, does it on whatever threads it likes, and
 * finishes it on the engine's own. An engine must outlive the requests that were taken from it. */
#ifndef ENGINE_HOST_REQUEST_H
#define ENGINE_HOST_REQUEST_H

#include "engine/engine.h"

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

/* Nothing in it changes until it is finished, so any thread may read it. */
typedef struct wd_host_request {
    wd_host_request_kind kind;
    wd_method_id method;
    wd_bytes bytes;    /* a method's packed list of arguments, or mail */
    const char *world; /* NULL if a connection asks */
    wd_bytes claims;   /* those of the asking connection's token, if it has one */

    /* Of the point that `drop_label` deletes at once, when the store is short of space. */
    const char *label;

    /* A snapshot: of the present for a `fork` that names no point, or what `import` was given.
     * An import with the option `create` comes as a `create_world` that has one. */
    const wd_commit *image;

    /* For `restore` and `import`, during which this world stands still and makes no commit. Make an
     * engine whose origin is WD_REPLACES, restore the point or image and then `legacy` into it, and
     * start it. Only then write to this world's store: `present`, which is a labelled snapshot, and
     * then the new engine's first commit. If this request then finishes well, this engine answers,
     * closes its sessions with `reopening` and has stopped. If it fails, this engine goes on. */
    const wd_commit *present;
    wd_bytes legacy;
} wd_host_request;

const wd_host_request *wd_engine_take_host_request(wd_engine *engine);

/* `error` is NULL if it went well. `result` is one packed value, or nothing for nil. */
void wd_engine_finish_host_request(wd_engine *engine, const wd_host_request *request,
                                   wd_bytes result, const wd_error *error);

/* The mail is copied, and runs in the next tick. `ticket` is the host's own. */
void wd_engine_accept_mail(wd_engine *engine, wd_bytes mail, void *ticket);

/* The next ticket whose mail is on disk, or NULL. Once the engine is stopping it also gives back
 * those whose mail never will be, with `delivered` false: take them all before destroying it. So is
 * mail that must wait for this world's upgrade or release, and which its sender then sends again.
 */
void *wd_engine_take_receipt(wd_engine *engine, bool *delivered);

#endif
