/* Which automatic points to give up. */
#ifndef PERSISTENCE_THINNING_H
#define PERSISTENCE_THINNING_H

#include "persistence/points.h"

/* `points` are oldest first, and the last always stays. Removes those that are over the limits. */
void wd_points_thin(wd_points *points, const wd_folder_limits *limits);

#endif
