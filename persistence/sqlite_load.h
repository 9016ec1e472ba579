#ifndef PERSISTENCE_SQLITE_LOAD_H
#define PERSISTENCE_SQLITE_LOAD_H

#include "persistence/store.h"

/* wd_store_load for a file that this process does not have open. No file changes by a byte. */
bool wd_sqlite_load(const char *path, wd_store_reader *reader, void *context,
                    uint64_t *last_sequence, wd_error *error);

#endif
