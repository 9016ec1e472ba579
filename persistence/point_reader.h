/* Reading the snapshots that a store keeps, while it takes commits. */
#ifndef PERSISTENCE_POINT_READER_H
#define PERSISTENCE_POINT_READER_H

#include "store_cache.h"

/* As wd_folder_points and wd_folder_load_point. */
bool wd_cached_store_points(wd_cached_store *store, wd_points *points, wd_error *error);
bool wd_cached_store_load_point(wd_cached_store *store, const char *label, uint64_t tick,
                                wd_store_reader *reader, void *context, wd_error *error);

#endif
