/* The uniform grids that serve `near`. */
#ifndef WORLD_SPATIAL_GRID_H
#define WORLD_SPATIAL_GRID_H

#include "base/ids.h"
#include "spatial/axes.h"
#include "table.h"

typedef struct wd_grid wd_grid;

/* Finds the cells that a filter's `near` touches, and how many rows they hold. NULL if no grid can
 * serve it. The next two calls read those cells, until the next search or change. */
wd_grid *wd_grid_find(wd_world *world, const wd_filter *filter, const double centre[3],
                      size_t *rows);

/* Appends the packed places of exactly those that are near, or counts them. */
void wd_grid_offer(wd_grid *grid, wd_ids *places);
size_t wd_grid_count(wd_grid *grid);

/* A search for the nearest match, and the best that it has found. */
typedef struct wd_nearest {
    const wd_filter *filter;
    double centre[3];
    double squared; /* its distance or, while there is none, the radius */
    wd_entity entity;
} wd_nearest;

/* For a row that passes the rest of the filter. Returns whether it is the best so far. */
static inline bool wd_nearest_consider(wd_nearest *nearest, wd_place place) {
    const wd_near *near = nearest->filter->near;
    const wd_column *column = wd_table_column(place.table, near->axes.component);
    double squared =
        wd_distance_squared(&near->axes, wd_column_at(column, place.row), nearest->centre);
    wd_entity entity = place.table->ids[place.row];
    bool wins_tie = !nearest->entity || entity < nearest->entity;
    if (entity == near->of ||
        !(squared < nearest->squared || (squared == nearest->squared && wins_tie))) {
        return false;
    }
    nearest->squared = squared;
    nearest->entity = entity;
    return true;
}

/* Searches ring after ring of cells. False if it gave up, at about `budget` nanoseconds of work. */
bool wd_grid_nearest(wd_world *world, wd_nearest *nearest, size_t budget);

#endif
