/* The errands that wait for the host, or that it is doing. */
#ifndef ENGINE_ERRANDS_H
#define ENGINE_ERRANDS_H

#include "engine/host_request.h"
#include "requests/call.h"

/* A whole world, apart from the commits that go to its store. */
typedef struct wd_side_image {
    wd_image image;
    WD_VECTOR(wd_bytes) parts;
    wd_commit commit;
} wd_side_image;

typedef struct wd_task {
    wd_host_request errand; /* first, so that an errand is its task */
    wd_session *session;    /* that waits for it, if any */
    uint64_t after_version; /* which must be on disk first */
    bool is_taken;

    wd_buffer bytes, claims, world, legacy, label;
    wd_side_image image, present;
    uint64_t last_order; /* of the outbox's entries that it carries; else zero */
} wd_task;

wd_task *wd_task_add(wd_engine *engine, wd_host_request_kind kind);

/* The call is answered once the host has done it. That waits for what its connection wrote before,
 * such as the snapshot that it names. */
wd_task *wd_task_add_for_call(wd_call *call, bool with_args);
bool wd_errand_hand_on(wd_call *call);

/* Whether the host has taken an errand that replaces the world. */
bool wd_errands_are_replacing(const wd_engine *engine);

/* Its errand, if it has one, goes on without it. */
void wd_errands_disown(wd_session *session);
void wd_errands_free(wd_engine *engine);

void wd_side_image_make(wd_side_image *side, wd_engine *engine);
void wd_side_image_free(wd_side_image *side);

/* Has the host make the world `name` from `source`, in its first commit. `game` may be NULL. */
bool wd_errand_create_from(wd_call *call, const msgpack_object *name, const msgpack_object *game,
                           wd_engine *source);

/* Has the host delete a labelled point, which takes no commit. */
bool wd_errand_delete_point(wd_call *call, wd_bytes label);

#endif
