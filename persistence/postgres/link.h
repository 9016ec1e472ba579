/* One connection to the database, for one thread at a time, on which no wait is without end.
 *
 * A statement that is given up on is never cancelled, since a cancelled commit can report success
 * before it is replicated. The connection is closed, and the statement may still take effect. */
#ifndef POSTGRES_LINK_H
#define POSTGRES_LINK_H

#include "url.h"

/* What a database's connections share. */
typedef struct wd_pg_server {
    wd_libpq pq;
    wd_url url;
    char *application_name;
    _Atomic uint64_t timeline; /* of the newest connection */
} wd_pg_server;

/* The owner fills in the first group, and zeroes the rest. */
typedef struct wd_pg {
    wd_pg_server *server;
    uint64_t silence_ms;
    bool (*may_wait)(void *context); /* or NULL */
    void *context;

    PGconn *connection; /* NULL after a failure that another connection may not meet */
    PGresult *result;   /* the last statement's */
    WD_VECTOR(const char *) prepared;

    /* Never zero. It changes when a standby is promoted, or the database is made again. */
    uint64_t timeline;
} wd_pg;

uint64_t wd_pg_now_ms(void);

/* Does nothing if it is connected. No statement connects by itself, since it may belong to a
 * transaction that is gone. */
bool wd_pg_connect(wd_pg *pg, wd_error *error);
void wd_pg_disconnect(wd_pg *pg);
void wd_pg_forget_result(wd_pg *pg);

/* Several statements, as one transaction. The server reads them all before it begins. */
bool wd_pg_script(wd_pg *pg, const char *sql, wd_error *error);

typedef struct wd_pg_value {
    Oid type;
    uint64_t number;
    wd_bytes bytes; /* NULL data is SQL's NULL */
} wd_pg_value;

/* A bigint, a text and a bytea. */
wd_pg_value wd_pg_number(uint64_t number);
wd_pg_value wd_pg_text(const char *text);
wd_pg_value wd_pg_bytes(wd_bytes bytes);

/* Text as a bytea, which the database's encoding cannot refuse or change. */
wd_pg_value wd_pg_label(const char *text);

/* `sql` is prepared once, and known by its address. */
bool wd_pg_run(wd_pg *pg, const char *sql, const wd_pg_value *values, size_t count,
               wd_error *error);

#define WD_PG_RUN(pg, error, sql, ...)                                                             \
    wd_pg_run(pg, sql, (wd_pg_value[]){__VA_ARGS__},                                               \
              sizeof((wd_pg_value[]){__VA_ARGS__}) / sizeof(wd_pg_value), error)

/* The result of wd_pg_run. A number is any integer or a boolean, and zero for NULL. A text is a
 * copy to free, or NULL. */
size_t wd_pg_row_count(const wd_pg *pg);
uint64_t wd_pg_number_at(const wd_pg *pg, size_t row, int column);
wd_bytes wd_pg_bytes_at(const wd_pg *pg, size_t row, int column);
char *wd_pg_text_at(const wd_pg *pg, size_t row, int column);

#endif
