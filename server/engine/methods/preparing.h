/* Reading a query, and preparing it. */
#ifndef ENGINE_PREPARING_H
#define ENGINE_PREPARING_H

#include "methods/call.h"

/* Its parts go in `arena`. Release it even if this fails, and do not move it. */
bool wd_prepared_query_read(wd_call *call, const msgpack_object *query, wd_arena *arena,
                            wd_prepared_query *prepared);

/* Each gives one with memory of its own, for wd_prepared_query_free, or NULL. The last is the
 * game's. */
wd_prepared_query *wd_prepared_query_make_packed(wd_call *call, wd_bytes query);
wd_prepared_query *wd_prepared_query_unpack(wd_state *state, wd_bytes query, wd_error *error);

/* "Health.value", or "Stamina" for the whole value. */
bool wd_path_read(wd_call *call, wd_bytes text, wd_path *path);

#endif
