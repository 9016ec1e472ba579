/* An import keeps its ids, and must not give to another entity one that a client may know. */
#ifndef ENGINE_USED_IDS_H
#define ENGINE_USED_IDS_H

#include "worlds/transfer.h"

/* After each request, since a `join` may change the role. */
void wd_used_ids_note(const wd_call *call);

/* Fails with WD_CONFLICT, naming the first such id. `reuses`: it gives other entities ids that no
 * client has seen. */
bool wd_used_ids_check(wd_call *call, const wd_transfer *import, bool *reuses);

#endif
