/* A page of a query's matches, in the order of a field or of distance. */
#ifndef ENGINE_ORDERING_H
#define ENGINE_ORDERING_H

#include "query/visibility.h"

wd_ordering wd_ordering_by_distance(const wd_state *state, const wd_near *near, bool descends);
wd_sort_key wd_ordering_key(const wd_state *state, const wd_viewer *viewer,
                            const wd_ordering *ordering, wd_entity entity);

/* Replaces `found` with the first `most` matches after that key, if it has an entity, and returns
 * how many rows it examined. */
size_t wd_ordering_select(wd_state *state, wd_viewer *viewer, const wd_prepared_query *prepared,
                          const wd_ordering *ordering, const wd_sort_key *after, size_t most,
                          wd_ids *found);

#endif
