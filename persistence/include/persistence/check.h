/* Looking for damage in a store. Neither call changes a file. */
#ifndef PERSISTENCE_CHECK_H
#define PERSISTENCE_CHECK_H

#include "persistence/points.h"

/* SQLite's own check of the file's structure. */
bool wd_folder_check_file(wd_folder *folder, const char *name, wd_error *error);

/* Reads a point that was listed, and sees that it is what the list says. */
bool wd_folder_check_point(wd_folder *folder, const char *name, const wd_point *point,
                           wd_store_reader *reader, void *context, wd_error *error);

#endif
