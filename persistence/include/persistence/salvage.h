/* Copying what is sound in a damaged folder into a new one. The damaged one is not changed. */
#ifndef PERSISTENCE_SALVAGE_H
#define PERSISTENCE_SALVAGE_H

#include "persistence/backup.h"
#include "persistence/points.h"

bool wd_salvage_secrets(wd_backup_writer *to, const wd_folder *from, wd_error *error);

/* Copies `points`, which must be sound and at least one, and then the journal that follows the last
 * of them, up to its first fault. `tick` is where the copy ends. */
bool wd_salvage_store(wd_backup_writer *to, wd_folder *from, const char *name,
                      const wd_points *points, uint64_t *tick, wd_error *error);

#endif
