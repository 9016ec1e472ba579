/* A query from the wire or a game, compiled into a filter. */
#ifndef ENGINE_SELECTION_H
#define ENGINE_SELECTION_H

#include "methods/call.h"

struct wd_selection {
    wd_filter filter;
    wd_near near;
    bool is_restricted; /* it names a component that not every player may read */
    uint64_t schema_version;
    wd_arena arena; /* unless it lies in the engine's scratch */
};

/* Its parts go in `arena`. Release it even if this fails, and do not move it. */
bool wd_selection_read(wd_call *call, const msgpack_object *query, wd_arena *arena,
                       wd_selection *selection);
void wd_selection_release(wd_selection *selection);

/* One that lasts, from packed bytes. */
wd_selection *wd_selection_unpack(wd_engine *engine, wd_bytes query, bool from_script,
                                  wd_error *error);

/* "Health.value", or "Stamina" for the whole value. */
bool wd_path_read(wd_call *call, wd_bytes text, wd_path *path);

#endif
