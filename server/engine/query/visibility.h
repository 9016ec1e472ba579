/* What a caller may see. Every read path asks here, and nowhere else is it decided.
 *
 * A NULL viewer sees everything. To a player, what they cannot see is not there. */
#ifndef ENGINE_VISIBILITY_H
#define ENGINE_VISIBILITY_H

#include "base/bits.h"
#include "query/viewer.h"
#include "world/page.h"

/* No player may read or set it, so its name and fields are not theirs to learn. */
static inline bool wd_is_closed(const wd_viewer *viewer, const wd_registration *component) {
    return viewer && component->policy.read == WD_READ_SERVER &&
           component->policy.write != WD_WRITE_OWNER;
}

bool wd_can_see(wd_viewer *viewer, wd_entity entity);
bool wd_owns(const wd_viewer *viewer, wd_entity entity);

/* Of an entity that they can see. */
bool wd_can_read(const wd_viewer *viewer, wd_entity entity, const wd_registration *component);

/* The value as the viewer has it, of an entity that they can see; NULL if there is none. */
static inline const void *wd_view_get(const wd_state *state, const wd_viewer *viewer,
                                      wd_entity entity, const wd_registration *component) {
    bool may =
        !viewer || component->policy.read == WD_READ_ALL || wd_can_read(viewer, entity, component);
    return may ? wd_entity_get(state->world, entity, component->id) : NULL;
}

bool wd_view_matches(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                     wd_entity entity);

/* Returns how many rows it examined. Neither that nor the work depends on what is hidden where the
 * query points: the search starts from what the viewer may see, and tests no hidden value. */
size_t wd_view_each(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                    wd_matches_fn *fn, void *context);

/* The same, but it may leave out matches that are not on the page. */
size_t wd_view_page(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                    const wd_page *page, wd_matches_fn *fn, void *context);

/* The lowest `most` ids above `after` that match, in order. */
size_t wd_view_select(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                      wd_entity after, size_t most, wd_ids *found);

#endif
