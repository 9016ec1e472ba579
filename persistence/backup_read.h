/* Reading a folder's backup, one at a time.
 *
 * A stored row never changes, so it is enough to note each store's last commit and to keep
 * snapshots from deleting anything. No transaction stays open, and a commit waits for one page
 * to be read at most. */
#ifndef PERSISTENCE_BACKUP_READ_H
#define PERSISTENCE_BACKUP_READ_H

#include "store_cache.h"

typedef struct wd_backup_reader wd_backup_reader;

/* `path` and `cache` must outlive it. */
wd_backup_reader *wd_backup_reader_create(const char *path, wd_store_cache *cache,
                                          uint64_t idle_seconds);
void wd_backup_reader_destroy(wd_backup_reader *backup);

/* As wd_backup_read. */
bool wd_backup_reader_next(wd_backup_reader *backup, uint64_t *ticket, wd_buffer *page,
                           wd_error *error);

/* Deletes NAME.secret, but never between a backup's listing it and reading it. */
bool wd_backup_reader_delete_secret(wd_backup_reader *backup, const char *name, wd_error *error);

bool wd_backup_put_secrets(const char *folder, wd_buffer *page, wd_error *error);

#endif
