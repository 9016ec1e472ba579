#include "link.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>

enum { BYTEA = 17, BIGINT = 20, TEXT = 25 };
enum { MOST_VALUES = 16, BINARY = 1, SLICE_MS = 50 };

/* Whatever the server's own settings are: a commit is on disk before it is reported and is never
 * cancelled, and a plan made while a table was small still suits it when it is large. Not every
 * version has every timeout. Tables are looked for in the first schema alone. */
static const char session_settings[] =
    "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SELECT set_config(name, '0', false) FROM "
    "unnest('{transaction_timeout,idle_session_timeout}'::text[])"
    " AS name WHERE current_setting(name, true) IS NOT NULL;"
    "SELECT set_config('search_path', coalesce(quote_ident(current_schema()), ''), false);"
    "SET default_transaction_isolation = 'read committed'; SET client_min_messages = error;"
    "SET enable_seqscan = off; SET jit = off;"
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

uint64_t wd_pg_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void wd_pg_forget_result(wd_pg *pg) {
    if (pg->result) {
        pg->server->pq.clear(pg->result);
        pg->result = NULL;
    }
}

void wd_pg_disconnect(wd_pg *pg) {
    wd_pg_forget_result(pg);
    if (pg->connection) {
        pg->server->pq.finish(pg->connection);
        pg->connection = NULL;
    }
    wd_vector_free(&pg->prepared);
}

static bool give_up(wd_pg *pg, const char *words, wd_error *error) {
    wd_url_fail(&pg->server->url, words, error);
    wd_pg_disconnect(pg);
    return false;
}

static bool lose(wd_pg *pg, wd_error *error) {
    return give_up(pg, pg->server->pq.errorMessage(pg->connection), error);
}

static void ignore_notice(void *context, const char *message) {
    (void)context, (void)message;
}

/* The leases and fences that a promoted standby never got are still held by someone, so its
 * numbers skip them. Some hosted services refuse to name their log, and have one timeline. */
static bool read_timeline(wd_pg *pg, wd_error *error) {
    pg->timeline = 1;
    if (wd_pg_run(pg,
                  "SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint"
                  " | oid::bigint << 32 FROM pg_database WHERE datname = current_database()",
                  NULL, 0, error)) {
        pg->timeline = wd_pg_number_at(pg, 0, 0);
    }
    uint64_t before = pg->server->timeline;
    bool is_ready =
        pg->connection &&
        (!before || before == pg->timeline ||
         wd_pg_script(pg,
                      "SELECT pg_advisory_xact_lock(x'57524c4e'::bigint);"
                      "SELECT setval('worldd_numbers', nextval('worldd_numbers') + 4294967296)",
                      error));
    if (is_ready) {
        pg->server->timeline = pg->timeline;
    }
    return is_ready;
}

/* Only libpq's blocking call goes on to a URL's next host when one is silent. */
bool wd_pg_connect(wd_pg *pg, wd_error *error) {
    if (pg->connection) {
        return true;
    }
    const wd_pg_server *server = pg->server;
    char seconds[24];
    (void)snprintf(seconds, sizeof seconds, "%" PRIu64, WD_MAX(pg->silence_ms / 2000, 2));
    /* The URL overrides those before it. */
    const char *keys[] = {"connect_timeout",  "target_session_attrs", "dbname",
                          "application_name", "client_encoding",      NULL};
    const char *values[] = {seconds, "read-write", server->url.text, server->application_name,
                            "UTF8",  NULL};
    WD_CHECK(pg->connection = server->pq.connectdbParams(keys, values, true));
    if (server->pq.status(pg->connection) != CONNECTION_OK ||
        server->pq.setnonblocking(pg->connection, true) != 0) {
        return lose(pg, error);
    }
    server->pq.setNoticeProcessor(pg->connection, ignore_notice, NULL);
    if (!wd_pg_script(pg, session_settings, error) || !read_timeline(pg, error)) {
        wd_pg_disconnect(pg);
    }
    return pg->connection != NULL;
}

/* Slices are counted rather than timed, so a process that was frozen gives the server its chance.
 */
static bool exchange(wd_pg *pg, wd_error *error) {
    const wd_libpq *pq = &pg->server->pq;
    for (uint64_t silent_ms = 0;;) {
        int unsent = pq->flush(pg->connection);
        if (unsent < 0) {
            return lose(pg, error);
        }
        if (!unsent && !pq->isBusy(pg->connection)) {
            return true;
        }
        struct pollfd wanted = {pq->socket(pg->connection), POLLIN | (unsent ? POLLOUT : 0), 0};
        silent_ms = poll(&wanted, 1, SLICE_MS) > 0 ? 0 : silent_ms + SLICE_MS;
        if (silent_ms >= pg->silence_ms ||
            (silent_ms && pg->may_wait && !pg->may_wait(pg->context))) {
            return give_up(pg, "it does not answer", error);
        }
        if (!silent_ms && !pq->consumeInput(pg->connection)) {
            return lose(pg, error);
        }
    }
}

/* The connection, a deadlock, a shutdown, or a server that has become a standby. */
static bool may_pass(const char *state) {
    return strncmp(state, "08", 2) == 0 || strncmp(state, "40", 2) == 0 ||
           strncmp(state, "57", 2) == 0 || strcmp(state, "25006") == 0;
}

static bool judge(wd_pg *pg, wd_error *error) {
    const wd_libpq *pq = &pg->server->pq;
    ExecStatusType status = pq->resultStatus(pg->result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
        return true;
    }
    const char *state = pq->resultErrorField(pg->result, PG_DIAG_SQLSTATE);
    const char *words = pq->resultErrorField(pg->result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !words) {
        return lose(pg, error);
    }
    return may_pass(state) ? give_up(pg, words, error)
                           : wd_url_fail(&pg->server->url, words, error);
}

/* Rows come before the commit, so only the end of the results says that it went well. */
static bool finish(wd_pg *pg, bool was_sent, wd_error *error) {
    wd_pg_forget_result(pg);
    if (!was_sent) {
        return pg->connection ? lose(pg, error) : give_up(pg, "the connection was lost", error);
    }
    while (exchange(pg, error)) {
        PGresult *next = pg->server->pq.getResult(pg->connection);
        if (!next) {
            return judge(pg, error);
        }
        wd_pg_forget_result(pg);
        pg->result = next;
    }
    return false;
}

bool wd_pg_script(wd_pg *pg, const char *sql, wd_error *error) {
    return finish(pg, pg->server->pq.sendQuery(pg->connection, sql), error);
}

wd_pg_value wd_pg_number(uint64_t number) {
    return (wd_pg_value){.type = BIGINT, .number = htobe64(number)};
}

wd_pg_value wd_pg_text(const char *text) {
    return (wd_pg_value){.type = TEXT, .bytes = {text, text ? strlen(text) : 0}};
}

wd_pg_value wd_pg_bytes(wd_bytes bytes) {
    return (wd_pg_value){.type = BYTEA, .bytes = bytes};
}

wd_pg_value wd_pg_label(const char *text) {
    return wd_pg_bytes(wd_pg_text(text).bytes);
}

bool wd_pg_run(wd_pg *pg, const char *sql, const wd_pg_value *values, size_t count,
               wd_error *error) {
    const wd_libpq *pq = &pg->server->pq;
    Oid types[MOST_VALUES];
    const char *data[MOST_VALUES];
    int sizes[MOST_VALUES], formats[MOST_VALUES];
    WD_CHECK(count <= MOST_VALUES);
    for (size_t i = 0; i < count; i++) {
        bool is_number = values[i].type == BIGINT;
        WD_CHECK(values[i].bytes.size <= INT32_MAX);
        types[i] = values[i].type;
        data[i] = is_number ? (const void *)&values[i].number : values[i].bytes.data;
        sizes[i] = (int)(is_number ? sizeof(uint64_t) : values[i].bytes.size);
        formats[i] = BINARY;
    }
    size_t index = 0;
    while (index < pg->prepared.count && pg->prepared.items[index] != sql) {
        index++;
    }
    char name[32];
    (void)snprintf(name, sizeof name, "worldd_%zu", index);
    if (index == pg->prepared.count) {
        if (!finish(pg, pq->sendPrepare(pg->connection, name, sql, (int)count, types), error)) {
            return false;
        }
        wd_vector_push(&pg->prepared, sql);
    }
    return finish(
        pg, pq->sendQueryPrepared(pg->connection, name, (int)count, data, sizes, formats, BINARY),
        error);
}

size_t wd_pg_row_count(const wd_pg *pg) {
    return (size_t)pg->server->pq.ntuples(pg->result);
}

wd_bytes wd_pg_bytes_at(const wd_pg *pg, size_t row, int column) {
    const wd_libpq *pq = &pg->server->pq;
    if (pq->getisnull(pg->result, (int)row, column)) {
        return (wd_bytes){0};
    }
    return (wd_bytes){pq->getvalue(pg->result, (int)row, column),
                      (size_t)pq->getlength(pg->result, (int)row, column)};
}

uint64_t wd_pg_number_at(const wd_pg *pg, size_t row, int column) {
    wd_bytes bytes = wd_pg_bytes_at(pg, row, column);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        number = number << 8 | ((const uint8_t *)bytes.data)[i];
    }
    return number;
}

/* libpq puts a zero byte after every value. */
char *wd_pg_text_at(const wd_pg *pg, size_t row, int column) {
    wd_bytes bytes = wd_pg_bytes_at(pg, row, column);
    return bytes.data ? wd_strdup(bytes.data) : NULL;
}
