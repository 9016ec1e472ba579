/* A data folder, held by one process at a time, with a SQLite file for each store. */
#ifndef PERSISTENCE_FOLDER_H
#define PERSISTENCE_FOLDER_H

#include "persistence/store.h"

typedef struct wd_folder wd_folder;

/* Makes it, and its parents, if need be. Fails if another process holds it. */
wd_folder *wd_folder_open(const char *path, wd_error *error);

/* Close its stores first. Folders that opening made are removed again if they are still empty. */
void wd_folder_close(wd_folder *folder);

/* The store in NAME.sqlite. That file appears, whole, with the first commit. */
wd_store *wd_folder_store(const wd_folder *folder, const char *name);

/* Writes a small file that only its owner can read: durably, and whole or not at all. */
bool wd_folder_write_secret(const wd_folder *folder, const char *name, wd_bytes secret,
                            wd_error *error);

#endif
