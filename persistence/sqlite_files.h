/* The names of a store's files: noticing that someone has changed them, and changing them. */
#ifndef PERSISTENCE_SQLITE_FILES_H
#define PERSISTENCE_SQLITE_FILES_H

#include "sqlite_stamp.h"

/* What the names lead to. An inode is zero where there is no file. */
typedef struct wd_sqlite_files {
    uint64_t inode, log_inode, index_inode;
    uint64_t log_bytes;
    uint64_t content_hash; /* changes when another program writes the file */
} wd_sqlite_files;

/* `file` may be open or not, and two results compare only if it was the same for both. */
wd_sqlite_files wd_sqlite_files_of(const wd_sqlite *file);

/* These set errno. */
bool wd_sqlite_remove_beside(const char *path, const char *suffix);
bool wd_sqlite_remove_log(const char *path);

/* Gives the finished file `rescue` the name `path`. What had that name, and the log beside it, are
 * kept as PATH.replaced-N. */
bool wd_sqlite_take_place(const char *rescue, const char *path, wd_error *error);

#endif
