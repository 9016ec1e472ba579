/* A note in a store's file of its last commit, and of which file that was written to.
 *
 * It goes straight into the file after each commit is synced, and is not synced itself. So it may
 * be behind the log, and is never ahead: a file that ends before its stamp has lost its log. It
 * lies in the unused middle of the first page, where a checkpoint may put an older one, or none. */
#ifndef PERSISTENCE_SQLITE_STAMP_H
#define PERSISTENCE_SQLITE_STAMP_H

#include "sqlite_format.h"

/* All zero if the file has none. */
typedef struct wd_stamp {
    uint64_t sequence, file_identity, unix_seconds, checksum;
} wd_stamp;

wd_stamp wd_stamp_read(const wd_sqlite *file);

/* `path` is the file's present name, or NULL to mark it as a copy. A failure leaves the old one. */
void wd_stamp_write(const wd_sqlite *file, const char *path, uint64_t sequence);

/* True unless this is the very file that was stamped, and nobody has written it since. */
bool wd_stamp_shows_copy(const wd_sqlite *file, wd_stamp stamp);

#endif
