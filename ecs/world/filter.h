/* Testing rows against a filter. */
#ifndef WORLD_FILTER_PRIVATE_H
#define WORLD_FILTER_PRIVATE_H

#include "base/ids.h"
#include "table.h"
#include "world/filter.h"

bool wd_place_has_terms(const wd_filter *filter, wd_place place);
bool wd_field_passes(const wd_condition *condition, const void *field);

/* Clears the rows of a block that fail `where` or `near`. `centre` is read only for the latter. */
void wd_block_passes(const wd_filter *filter, wd_place first, uint32_t rows, const double centre[3],
                     uint64_t *mask);

/* Keeps the packed places that match. */
void wd_filter_places(const wd_world *world, const wd_filter *filter, const double centre[3],
                      wd_ids *places);

#endif
