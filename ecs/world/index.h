/* Indexes: from a key that is worked out from a component's value, to the entities that have it.
 *
 * One structure serves equality, the grid and families. An index is built when a read first needs
 * it, and catches up from the world's changes before each later one, so writes pay nothing for it.
 * Keys may collide: what an index offers must be checked. */
#ifndef WORLD_INDEX_H
#define WORLD_INDEX_H

#include "base/ids.h"
#include "world/filter.h"

typedef WD_VECTOR(struct wd_index *) wd_indexes;

/* Appends the packed places of all that may match. False if the filter needs a scan. */
bool wd_index_offer(wd_world *world, const wd_filter *filter, const double centre[3],
                    wd_ids *places);

/* The same for an entity's children or, with a name, for the one that has it. */
void wd_index_offer_children(wd_world *world, wd_entity parent, wd_bytes name, wd_ids *places);
bool wd_index_has_children(wd_world *world, wd_entity parent);

/* Drops those of one component or, for zero, all. */
void wd_indexes_drop(wd_world *world, wd_component component);

/* Drops the grids that were not used between the last several calls. */
void wd_indexes_age(wd_world *world);

#endif
