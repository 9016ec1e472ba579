/* Whether a search is made often enough to pay for a grid that holds only its matches.
 *
 * Credit is counted in rows of upkeep. A search earns what such a grid saves it, and each write
 * that the grid must follow costs one. */
#ifndef WORLD_SPATIAL_DEMAND_H
#define WORLD_SPATIAL_DEMAND_H

#include <math.h>

#include "world/filter.h"

typedef struct wd_demand {
    uint64_t key; /* a hash of the filter */
    int64_t credit;
    uint64_t writes;         /* those that have been charged for */
    int64_t searches, saved; /* since the credit was last zero */
} wd_demand;

enum { WD_DEMANDS = 64 };

/* The part of a filter that a grid can hold the matches of: its terms, and its first == or != on a
 * number. The result points into `filter`. */
static inline wd_filter wd_demand_part(const wd_filter *filter) {
    wd_filter part = {filter->all, filter->any, filter->none, .near = filter->near};
    for (size_t i = 0; i < filter->where_count && !part.where; i++) {
        const wd_condition *each = &filter->where[i];
        if (each->path.type->kind <= WD_ENTITY && !isnan(each->number) &&
            (each->op == WD_EQUAL || each->op == WD_NOT_EQUAL)) {
            part.where = each;
            part.where_count = 1;
        }
    }
    return part;
}

/* Notes that a search tried `misses` rows that fail `part`. True once such searches have paid for
 * building a grid, whose demand is then moved to `earned`. */
bool wd_demand_note(wd_world *world, const wd_filter *part, size_t misses, wd_demand *earned);

/* Notes a search that the grid served. False once the grid costs more than it saves. */
bool wd_demand_lasts(const wd_world *world, const wd_filter *part, wd_demand *demand);

#endif
