/* What a caller may see. Every read path asks here, and nowhere else is it decided.
 *
 * A NULL viewer sees everything. To a player, what they cannot see is not there. */
#ifndef ENGINE_ACCESS_H
#define ENGINE_ACCESS_H

#include "base/bits.h"
#include "game/players.h"
#include "methods/selection.h"

/* The component's `read`, as the game's settings modify it. */
static inline wd_read_rule wd_read_rule_of(const wd_engine *engine,
                                           const wd_registration *component) {
    return component->id == WD_OWNER && engine->game->public_owners ? WD_READ_ALL
                                                                    : component->policy.read;
}

/* No player may read or set it, so its name and fields are not theirs to learn. */
static inline bool wd_is_closed(const wd_player *viewer, const wd_registration *component) {
    return viewer && component->policy.read == WD_READ_SERVER &&
           component->policy.write != WD_WRITE_OWNER;
}

/* The component that an argument names. A player can name a closed one only by its exact name. */
const wd_registration *wd_call_component(wd_call *call, const msgpack_object *object);

bool wd_can_see(wd_player *viewer, wd_entity entity);
bool wd_owns(const wd_player *viewer, wd_entity entity);

/* Of an entity that they can see. */
bool wd_can_read(const wd_player *viewer, wd_entity entity, const wd_registration *component);

/* The value as the viewer has it, of an entity that they can see; NULL if there is none. */
static inline const void *wd_view_get(const wd_engine *engine, const wd_player *viewer,
                                      wd_entity entity, const wd_registration *component) {
    bool may =
        !viewer || component->policy.read == WD_READ_ALL || wd_can_read(viewer, entity, component);
    return may ? wd_entity_get(engine->world, entity, component->id) : NULL;
}

bool wd_view_matches(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                     wd_entity entity);

/* Returns how many rows it examined. Neither that nor the work depends on what is hidden where the
 * query points: the search starts from what the viewer may see, and tests no hidden value. */
size_t wd_view_each(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                    wd_matches_fn *fn, void *context);

/* The lowest `most` ids above `after` that match, in order. */
size_t wd_view_select(wd_engine *engine, wd_player *viewer, const wd_selection *selection,
                      wd_entity after, size_t most, wd_ids *found);

/* Charges a call for the rows that it examined. A player may have spent their allowance. */
bool wd_call_may_scan(wd_call *call);
void wd_call_charge_scan(wd_call *call, size_t rows);

#endif
