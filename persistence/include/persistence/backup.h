/* Copying a data folder that is in use, as a run of opaque pages that may cross a network.
 *
 * The copy has every store as it stood at one instant, which is what a crash then would have left.
 * So what passes between stores only after a commit, as mail does, is neither lost nor doubled. */
#ifndef PERSISTENCE_BACKUP_H
#define PERSISTENCE_BACKUP_H

#include "persistence/folder.h"

/* Appends the next page. `ticket` is zero to begin, which ends any other backup of this folder; it
 * is left as the one to ask with next, or as zero after the last page. Fails with WD_CONFLICT if
 * that backup has ended. Any thread may call this; it blocks. */
bool wd_backup_read(wd_folder *folder, uint64_t *ticket, wd_buffer *page, wd_error *error);

typedef struct wd_backup_writer wd_backup_writer;

/* The folder must be empty, or not there yet. Nobody can open it until it is finished. */
wd_backup_writer *wd_backup_writer_open(const char *path, wd_error *error);
bool wd_backup_write(wd_backup_writer *writer, wd_bytes page, wd_error *error);

/* After the last page. True once all of it is on disk. */
bool wd_backup_finish(wd_backup_writer *writer, size_t *store_count, wd_error *error);

/* Frees it and, unless it was finished, removes all that it made. */
void wd_backup_writer_close(wd_backup_writer *writer);

#endif
