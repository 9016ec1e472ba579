/* The table `snapshots`. */
#ifndef PERSISTENCE_SQLITE_POINTS_H
#define PERSISTENCE_SQLITE_POINTS_H

#include "persistence/points.h"
#include "sqlite_format.h"

/* Appends those that were kept as of commit `last_sequence`, oldest first. */
bool wd_sqlite_points(const wd_sqlite *file, uint64_t last_sequence, wd_points *points,
                      wd_error *error);

bool wd_sqlite_add_point(const wd_sqlite *file, const wd_point *point, wd_error *error);
bool wd_sqlite_drop_label(const wd_sqlite *file, const char *label, wd_error *error);

/* Takes the point with this label off the list, unless the journal follows it. */
bool wd_sqlite_unlist_labelled(const wd_sqlite *file, const char *label, wd_error *error);

/* Takes those without a label off the list, up to this one. */
bool wd_sqlite_unlist_automatic(const wd_sqlite *file, uint64_t last_sequence, wd_error *error);

/* Deletes the points that are replaced or over the limits, and every commit that is not a point. */
bool wd_sqlite_prune(const wd_sqlite *file, const wd_folder_limits *limits, wd_error *error);

#endif
