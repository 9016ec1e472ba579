/* The old engine's side of a `restore` or an `import`. It keeps the present as a labelled point,
 * writes the carried-over state, and stands still until the host has replaced it. */
#ifndef ENGINE_COMMIT_HANDOVER_H
#define ENGINE_COMMIT_HANDOVER_H

#include "commit/parts.h"

typedef struct wd_handover {
    wd_buffer label; /* for the present, with a zero after it */
    wd_side_image present;
    wd_buffer carried_over;
} wd_handover;

/* Fills in all but the label, which the caller has. `reuses_ids`: the new state gives ids of this
 * world to other entities. `group` may be NULL. */
void wd_handover_begin(wd_handover *handover, wd_state *state, bool force, bool reuses_ids,
                       const wd_group_restore *group);
void wd_handover_free(wd_handover *handover);

/* Whether the world's last commit is the present of a group's restore. */
bool wd_handover_is_pending(const wd_state *state, wd_pending_restore *pending);

#endif
