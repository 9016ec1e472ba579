/* The snapshots that a store keeps.
 *
 * Any thread may read them, also while another commits to that store. Both calls block. */
#ifndef PERSISTENCE_POINTS_H
#define PERSISTENCE_POINTS_H

#include "persistence/folder.h"

/* Oldest first; none for a store with no file. Free them even after a failure. */
bool wd_folder_points(wd_folder *folder, const char *name, wd_points *points, wd_error *error);

/* Reads the parts of the point with this label or, if that is NULL, of the last one at or before
 * `tick`. Fails with WD_NOT_FOUND if there is none. */
bool wd_folder_load_point(wd_folder *folder, const char *name, const char *label, uint64_t tick,
                          wd_store_reader *reader, void *context, wd_error *error);

#endif
