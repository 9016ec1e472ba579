/* Making changes to files and folders last. On failure these set errno. */
#ifndef PERSISTENCE_FILES_H
#define PERSISTENCE_FILES_H

#include <stdbool.h>
#include <stdint.h>

bool wd_file_sync(const char *path);

/* Syncs the folder that holds `path`. */
bool wd_file_sync_parent(const char *path);

/* Syncs the finished file `draft`, and gives it the name `path` for good. */
bool wd_file_publish(const char *draft, const char *path);

/* Zero if there is no such file. */
uint64_t wd_file_size(const char *path);

/* Whether anything has the name that the two make, a link to nowhere too. */
bool wd_file_exists(const char *stem, const char *suffix);

/* The two joined, to be released with free(). */
char *wd_file_name(const char *stem, const char *suffix);

#endif
