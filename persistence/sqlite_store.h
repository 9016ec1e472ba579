#ifndef PERSISTENCE_SQLITE_STORE_H
#define PERSISTENCE_SQLITE_STORE_H

#include "persistence/store.h"

/* Touches nothing yet. The caller sees to it that nobody else writes the file. */
wd_store *wd_sqlite_store(const char *path);

#endif
