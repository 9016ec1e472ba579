/* System records hold the labels of the store's kept points. An entry's value is its cut, if any.
 */
#ifndef ENGINE_LABELS_H
#define ENGINE_LABELS_H

#include "core/engine_state.h"

void wd_labels_put(wd_engine *engine, const char *label, wd_bytes cut);

/* One that is free, for the present that `method` is about to replace. */
void wd_labels_choose_for_undo(const wd_engine *engine, wd_method_id method, wd_buffer *out);

#endif
