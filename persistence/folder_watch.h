/* A thread that checks a folder's files between commits, which a quiet world may not make for
 * hours. */
#ifndef PERSISTENCE_FOLDER_WATCH_H
#define PERSISTENCE_FOLDER_WATCH_H

#include "store_cache.h"

typedef struct wd_folder_watcher wd_folder_watcher;

/* `path` and `cache` must outlive it. */
wd_folder_watcher *wd_folder_watcher_start(const char *path, wd_store_cache *cache,
                                           wd_folder_listener *listener, void *context);
void wd_folder_watcher_stop(wd_folder_watcher *watcher);

/* That one file is written again whenever it is missing. */
void wd_folder_watcher_keep_secret(wd_folder_watcher *watcher, const char *file, wd_bytes secret);

#endif
