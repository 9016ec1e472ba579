/* Choosing where a search starts: a scan of the tables, a bucket of an index, or cells of a grid,
 * whichever has the fewest rows once each is weighed by what one of its rows costs. */
#ifndef WORLD_PLAN_H
#define WORLD_PLAN_H

#include "hash_index.h"
#include "spatial/grid.h"
#include "table.h"

/* Costs are in about nanoseconds. Below this one, looking for a better source is not worth it. */
enum { WD_CHEAP_SCAN = 192 };

/* It is a scan if it has neither a grid nor a bucket. It lasts until the next search or change. */
typedef struct wd_query_plan {
    size_t cost; /* of a scan that had no rival, only a lower bound */
    wd_grid *grid;
    wd_bucket bucket;
} wd_query_plan;

/* With no `centre`, it leaves the grids out. */
wd_query_plan wd_plan_choose(wd_world *world, const wd_filter *filter, const double *centre);

/* Replaces `places` with those of the matches, in no order. False for a scan. */
bool wd_plan_run(wd_world *world, const wd_query_plan *plan, const wd_filter *filter,
                 const double centre[3], wd_ids *places);

/* Sorts packed places, all different, into the order of iteration. */
void wd_places_sort(wd_ids *places);

/* The shortest list of tables that has every match, or `tables` if that is shorter. */
const wd_tables *wd_plan_tables(const wd_world *world, const wd_filter *filter,
                                const wd_tables *tables);

/* It stops counting once it is past `enough`. */
size_t wd_plan_scan_cost(const wd_world *world, const wd_filter *filter, size_t enough);

#endif
