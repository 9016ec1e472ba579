/* A query from the wire or a game, compiled into a filter. */
#ifndef ENGINE_SELECTION_H
#define ENGINE_SELECTION_H

#include "methods/call.h"

struct wd_selection {
    wd_filter filter;
    wd_near near;
    bool is_restricted;         /* it names a component that not every player may read */
    bool has_restricted_choice; /* in `any` or `none` */
    wd_read_rule needs;         /* the strictest rule of the components that every match has */
    uint64_t schema_version;
    wd_arena arena; /* unless it lies in the engine's scratch */
};

/* Its parts go in `arena`. Release it even if this fails, and do not move it. */
bool wd_selection_read(wd_call *call, const msgpack_object *query, wd_arena *arena,
                       wd_selection *selection);
void wd_selection_release(wd_selection *selection);

/* One that lasts, from packed bytes. `session` is NULL for the game's. */
wd_selection *wd_selection_unpack(wd_engine *engine, wd_session *session, wd_bytes query,
                                  wd_error *error);

/* "Health.value", or "Stamina" for the whole value. */
bool wd_path_read(wd_call *call, wd_bytes text, wd_path *path);

#endif
