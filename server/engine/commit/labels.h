/* System records hold the labels of the store's kept points. An entry's value is its cut, if any.
 */
#ifndef ENGINE_LABELS_H
#define ENGINE_LABELS_H

#include "engine/restore.h"
#include "state/state.h"

void wd_labels_put(wd_state *state, const char *label, wd_bytes cut);

/* One that is free, for the present that `method` is about to replace. */
void wd_labels_choose_for_undo(const wd_state *state, wd_method_id method, wd_buffer *out);

/* As engine/group.h describes them. */
bool wd_labels_find(const wd_state *state, const char *label, wd_bytes *cut);

/* Fails unless the world is stored, and this label is in use or there may be one more. */
bool wd_labels_have_room(const wd_state *state, wd_bytes label, wd_error *error);

/* The same, but it also fails if the label is in use, unless `replace`. `label` may be NULL. */
bool wd_labels_check_new(const wd_state *state, const char *label, bool replace, wd_error *error);

#endif
