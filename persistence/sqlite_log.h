/* What SQLite leaves to us about the write-ahead log of a file that this process does not have
 * open. `path` is the database's. */
#ifndef PERSISTENCE_SQLITE_LOG_H
#define PERSISTENCE_SQLITE_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include "worldd/error.h"

/* The size of a log that holds so many pages. */
int64_t wd_sqlite_log_bytes(int frames);

/* False only if it is known that there is none. */
bool wd_sqlite_has_log(const char *path);

/* SQLite takes any fault in a log for its end, and so would open an older world. This fails if the
 * fault is one that no crash can have left. It changes nothing. */
bool wd_sqlite_check_log(const char *path, wd_error *error);

/* After a failed sync the log can hold a commit that reads back from memory, but that no later sync
 * will store. This writes all of it again, and syncs it. */
bool wd_sqlite_rewrite_log(const char *path, wd_error *error);

#endif
