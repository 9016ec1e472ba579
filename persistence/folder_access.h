/* What this library's tools, which check, salvage and write a folder, need beyond folder.h. */
#ifndef PERSISTENCE_FOLDER_ACCESS_H
#define PERSISTENCE_FOLDER_ACCESS_H

#include "persistence/folder.h"
#include "sqlite_store.h"

const char *wd_folder_path(const wd_folder *folder);

/* As wd_sqlite_visit, for the store of that name. Commits to it wait meanwhile. */
bool wd_folder_visit(wd_folder *folder, const char *name, wd_sqlite_visitor *visitor, void *context,
                     wd_error *error);

#endif
