/* What iterating shares with testing one entity. */
#ifndef WORLD_ITER_H
#define WORLD_ITER_H

#include "state.h"
#include "world/filter.h"

bool wd_row_has_terms(const wd_filter *filter, wd_place place);

/* `where` and `near`. `centre` is read only for the latter. */
bool wd_row_passes(const wd_filter *filter, wd_place place, const double centre[3]);

/* Keeps the packed places that match. */
void wd_filter_places(const wd_world *world, const wd_filter *filter, const double centre[3],
                      wd_ids *places);

/* Ends those deeper than `depth`, and leaves the queue alone. */
void wd_iters_abandon(wd_world *world, size_t depth);

#endif
