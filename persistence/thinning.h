/* Choosing among a store's points: which to give up, and which one is meant. */
#ifndef PERSISTENCE_THINNING_H
#define PERSISTENCE_THINNING_H

#include "persistence/points.h"

/* `points` are oldest first, and the last always stays. Removes those that are over the limits. */
void wd_points_thin(wd_points *points, const wd_folder_limits *limits);

/* Appends ",SEQUENCE" for each that is labelled or stays within the limits. */
void wd_points_list_survivors(const wd_points *points, const wd_folder_limits *limits,
                              wd_buffer *list);

/* The one that wd_backend_load_point reads. */
const wd_point *wd_points_choose(const wd_points *points, const char *label, uint64_t tick,
                                 wd_error *error);

#endif
