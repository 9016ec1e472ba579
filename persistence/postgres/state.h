/* What the files behind database.h share. docs/cluster.md describes the tables. */
#ifndef POSTGRES_STATE_H
#define POSTGRES_STATE_H

#include <pthread.h>

#include "../row.h"
#include "link.h"
#include "persistence/database.h"

/* A stored world, as a reader finds it. */
typedef struct wd_pg_world {
    uint64_t id;       /* zero if there is none */
    uint64_t sequence; /* of its last commit */
    uint64_t fence;
    char place[400]; /* as messages name it */
} wd_pg_world;

/* The backup that is being read, if any: one transaction, on a connection of its own. */
typedef struct wd_pg_backup {
    pthread_mutex_t lock;
    wd_pg pg;
    uint64_t ticket, last_ticket; /* the first is zero if there is no backup */
    uint64_t lapses_ms;

    wd_store_names names;
    size_t next_name;
    wd_pg_world world; /* in progress, unless its id is zero */
    wd_points points;
    size_t next_point;
    uint64_t next_id, last_sequence; /* of the run in progress */
} wd_pg_backup;

struct wd_database {
    wd_backend backend; /* first, so that it leads back here */
    wd_database_def def;
    wd_pg_server server;
    uint32_t version; /* of its tables */

    pthread_mutex_t lock;
    pthread_cond_t has_idle;
    WD_VECTOR(wd_pg *) idle; /* those that are connected come last */
    wd_pg_backup backup;
};

/* pool.c. Runs `work`, again and again if connections fail, so it must be harmless to repeat. */
typedef bool wd_pg_work(wd_pg *pg, void *context, wd_error *error);
bool wd_pool_do(wd_database *database, wd_pg_work *work, void *context, wd_error *error);

/* Runs `work` once, in a transaction that sees one instant. */
bool wd_pool_read(wd_database *database, wd_pg_work *work, void *context, wd_error *error);

#define WD_PG_BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

/* format.c */
bool wd_pg_provide_tables(wd_pg *pg, bool must_exist, uint32_t *version, wd_error *error);

/* reading.c */
bool wd_pg_list(wd_pg *pg, void *names, wd_error *error);
bool wd_pg_find_world(wd_pg *pg, const char *name, wd_pg_world *world, wd_error *error);
bool wd_pg_points(wd_pg *pg, uint64_t world, wd_points *points, wd_error *error);

/* Reads a few megabytes of the commits from `next_id` up to `last_sequence`, and moves that on. */
bool wd_pg_read_some(wd_pg *pg, const wd_pg_world *world, uint64_t *next_id, uint64_t last_sequence,
                     wd_row_reader *reader, void *context, wd_error *error);
bool wd_pg_read_parts(wd_pg *pg, const wd_pg_world *world, uint64_t first_sequence,
                      uint64_t last_sequence, wd_store_reader *reader, void *context,
                      wd_error *error);

/* store.c */
wd_store *wd_pg_store(wd_backend *backend, const char *name, wd_store_lease lease);
bool wd_pg_drop(wd_backend *backend, const char *name, wd_store_lease lease, wd_error *error);
bool wd_pg_delete_point(wd_backend *backend, const char *name, wd_store_lease lease,
                        const char *label, wd_error *error);

/* backup.c */
bool wd_pg_read_backup(wd_backend *backend, uint64_t *ticket, wd_buffer *page, wd_error *error);
void wd_pg_end_backup(wd_pg_backup *backup);

#endif
