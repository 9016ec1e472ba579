/* The snapshots that a store keeps.
 *
 * Any thread may read them, also while another commits to that store. Both calls block. */
#ifndef PERSISTENCE_POINTS_H
#define PERSISTENCE_POINTS_H

#include "persistence/folder.h"

typedef struct wd_point {
    uint64_t sequence;
    uint64_t tick;
    uint64_t unix_seconds;
    uint64_t bytes;
    char *label; /* NULL for an automatic one */
} wd_point;

typedef WD_VECTOR(wd_point) wd_points;

/* Oldest first; none for a store with no file. Free them even after a failure. */
bool wd_folder_points(wd_folder *folder, const char *name, wd_points *points, wd_error *error);
void wd_points_free(wd_points *points);

/* Reads the parts of the point with this label or, if that is NULL, of the last one at or before
 * `tick`. Fails with WD_NOT_FOUND if there is none. */
bool wd_folder_load_point(wd_folder *folder, const char *name, const char *label, uint64_t tick,
                          wd_store_reader *reader, void *context, wd_error *error);

#endif
