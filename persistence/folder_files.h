/* The names of the files in a data folder, and its small secret files. `folder` is its path. */
#ifndef PERSISTENCE_FOLDER_FILES_H
#define PERSISTENCE_FOLDER_FILES_H

#include "persistence/backend.h"

#define WD_STORE_SUFFIX ".sqlite"
#define WD_SECRET_SUFFIX ".secret"

/* While this file is in a folder, the folder cannot be opened. */
#define WD_UNFINISHED_MARK "unfinished-backup"

/* To be released with free(). */
char *wd_path_in(const char *folder, const char *name, const char *suffix);

/* Adds the files with that suffix, which is left off their names, and sorts them. */
bool wd_list_files(const char *folder, const char *suffix, wd_store_names *names, wd_error *error);

/* As wd_folder_list and wd_folder_write_secret. */
bool wd_list_store_files(const char *folder, wd_store_names *names, wd_error *error);
bool wd_write_secret_file(const char *folder, const char *name, wd_bytes secret, wd_error *error);

/* Appends what NAME.secret holds. */
bool wd_read_secret_file(const char *folder, const char *name, wd_buffer *secret, wd_error *error);

#endif
