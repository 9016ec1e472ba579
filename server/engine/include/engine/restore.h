/* What a host and an engine exchange to put a world back to another state.
 *
 * Some of a world never goes back: its labels, its retry keys, its mail and its epoch. The old
 * engine writes that *carried-over state*, and the new one reads it after the point or the export.
 */
#ifndef ENGINE_RESTORE_H
#define ENGINE_RESTORE_H

#include "protocol/methods.h"

/* Whose stored parts an engine is given. */
typedef enum wd_origin {
    WD_OWN,      /* its own, if any */
    WD_FORKED,   /* another world's: it is paused, and sends none of their mail */
    WD_REPLACES, /* a kept point or an export, and then the carried-over state */
} wd_origin;

/* Writes the label that keeps the present, such as "before-restore-7". Count `attempt` up from 1
 * while that label is taken. */
void wd_undo_label(wd_buffer *out, wd_method_id method, uint64_t tick, unsigned attempt);

typedef struct wd_group_restore {
    uint64_t id; /* of the host's decision */
    const char *label;
    bool force;
    const char *undo_label;
    wd_bytes undo_cut;

    /* Whether the mail with that world goes back: the world does too, or no longer exists. */
    bool (*includes)(const void *context, wd_bytes world);
    const void *context;
} wd_group_restore;

/* A world whose last commit is such a `present`. The fields last as long as its engine. */
typedef struct wd_pending_restore {
    uint64_t id;
    const char *label;
    wd_bytes carried_over;
} wd_pending_restore;

#endif
