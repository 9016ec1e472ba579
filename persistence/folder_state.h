/* A folder, as this library's own files see it. */
#ifndef PERSISTENCE_FOLDER_STATE_H
#define PERSISTENCE_FOLDER_STATE_H

#include "persistence/points.h"
#include "shelf.h"

#define WD_SECRET_SUFFIX ".secret"

/* While this file is in a folder, the folder cannot be opened. */
#define WD_UNFINISHED_MARK "unfinished-backup"

/* The backup that is being read, if any. */
typedef struct wd_backup {
    pthread_mutex_t lock; /* taken before any other */
    uint64_t ticket;      /* for the next page; zero if there is no backup */
    uint64_t last_ticket;

    wd_shelved_list stores; /* still to copy; the last is in progress */
    wd_points points;       /* its own, once `has_begun_store` */
    bool has_begun_store;
    size_t next_point;
    wd_sqlite_cursor run;
} wd_backup;

typedef struct wd_folder_watcher wd_folder_watcher;

struct wd_folder {
    wd_depot depot; /* first, so that it leads back here */
    char *path;
    WD_VECTOR(char *) made; /* outermost first */
    wd_shelf shelf;
    wd_backup backup;
    wd_folder_watcher *watcher; /* or NULL */
    pthread_mutex_t secrets_lock;
};

/* To be released with free(). */
char *wd_folder_path_of(const wd_folder *folder, const char *name, const char *suffix);

/* As wd_folder_list, for the files with any suffix. It is left off their names. */
bool wd_folder_list_suffix(const wd_folder *folder, const char *suffix, wd_store_names *names,
                           wd_error *error);

/* Appends what NAME.secret holds. */
bool wd_folder_read_secret(const wd_folder *folder, const char *name, wd_buffer *secret,
                           wd_error *error);

/* If the folder is watched, that one file is written again whenever it is missing. */
void wd_folder_watch_secret(wd_folder *folder, const char *file, wd_bytes secret);

bool wd_backup_put_secrets(const wd_folder *folder, wd_buffer *page, wd_error *error);
void wd_backup_end(wd_backup *backup);

#endif
