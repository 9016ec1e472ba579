/* Writing a backup's pages into the database, in one transaction. */
#include "../page.h"
#include "state.h"

/* Held by the transaction, so that its end can be waited for. */
#define LOCK "SELECT pg_advisory_xact_lock(x'57524c55'::bigint)"

struct wd_upload {
    wd_database *database;
    wd_pg pg;
    wd_page_reader pages;
    const char *(*game_of)(void *context, const char *store);
    void *context;
    uint64_t world, last_sequence; /* of the store in progress */
    uint64_t last_whole_world;
    bool has_landed;
};

/* Running nodes sign with the secret that is there, so it stays. */
static bool add_secret(void *upload, const char *name, wd_bytes secret, wd_error *error) {
    return WD_PG_RUN(&((wd_upload *)upload)->pg, error,
                     "INSERT INTO worldd_secrets VALUES ($1, $2) ON CONFLICT DO NOTHING",
                     wd_pg_text(name), wd_pg_bytes(secret));
}

/* A name with no commit and no node, as a start that failed leaves, is in nobody's way. */
static bool begin_store(void *context, const char *name, wd_error *error) {
    wd_upload *upload = context;
    const char *game = upload->game_of(upload->context, name);
    if (!WD_PG_RUN(&upload->pg, error,
                   "DELETE FROM worldd_worlds WHERE name = $1 AND sequence = 0 AND node IS NULL",
                   wd_pg_text(name)) ||
        !WD_PG_RUN(&upload->pg, error,
                   "INSERT INTO worldd_worlds (name, game) VALUES ($1, $2)"
                   " ON CONFLICT DO NOTHING RETURNING id",
                   wd_pg_text(name), wd_pg_text(game))) {
        return false;
    }
    if (wd_pg_row_count(&upload->pg) == 0) {
        return wd_fail(error, WD_CONFLICT, "%s already has a world '%s'",
                       upload->pg.server->url.name, name);
    }
    upload->world = wd_pg_number_at(&upload->pg, 0, 0);
    return true;
}

static bool add_point(void *context, const wd_point *point, wd_error *error) {
    wd_upload *upload = context;
    return WD_PG_RUN(
        &upload->pg, error, "INSERT INTO worldd_snapshots VALUES ($1, $2, $3, $4, $5, $6)",
        wd_pg_number(upload->world), wd_pg_number(point->sequence), wd_pg_number(point->tick),
        wd_pg_number(point->unix_seconds), wd_pg_number(point->bytes), wd_pg_label(point->label));
}

static bool add_row(void *context, const wd_stored_row *row, wd_error *error) {
    wd_upload *upload = context;
    upload->last_sequence = row->id / WD_MOST_PARTS;
    return WD_PG_RUN(&upload->pg, error, "INSERT INTO worldd_parts VALUES ($1, $2, $3, $4, $5, $6)",
                     wd_pg_number(upload->world), wd_pg_number(row->id),
                     wd_pg_number(row->part_count), wd_pg_number(row->tick),
                     wd_pg_number(wd_row_checksum(row)), wd_pg_bytes(row->data));
}

static bool end_store(void *context, bool is_whole, wd_error *error) {
    wd_upload *upload = context;
    if (!is_whole) {
        return WD_PG_RUN(&upload->pg, error, "DELETE FROM worldd_worlds WHERE id = $1",
                         wd_pg_number(upload->world));
    }
    upload->last_whole_world = upload->world;
    return WD_PG_RUN(&upload->pg, error, "UPDATE worldd_worlds SET sequence = $2 WHERE id = $1",
                     wd_pg_number(upload->world), wd_pg_number(upload->last_sequence));
}

wd_upload *wd_upload_begin(wd_database *database,
                           const char *(*game_of)(void *context, const char *store), void *context,
                           wd_error *error) {
    static const wd_page_sink sink = {add_secret, begin_store, add_point, add_row, end_store};
    wd_upload *upload = WD_NEW(wd_upload);
    *upload = (wd_upload){
        .database = database,
        .pg = {.server = &database->server, .silence_ms = database->def.patience_ms},
        .pages = {.sink = &sink, .context = upload},
        .game_of = game_of,
        .context = context,
    };
    if (!wd_pg_connect(&upload->pg, error) || !wd_pg_script(&upload->pg, "BEGIN; " LOCK, error)) {
        wd_upload_close(upload);
        return NULL;
    }
    return upload;
}

bool wd_upload_write(wd_upload *upload, wd_bytes page, wd_error *error) {
    return wd_page_read(&upload->pages, page, error);
}

static bool look_for_it(wd_pg *pg, void *context, wd_error *error) {
    wd_upload *upload = context;
    bool looked = wd_pg_script(pg, LOCK, error) &&
                  WD_PG_RUN(pg, error, "SELECT FROM worldd_worlds WHERE id = $1",
                            wd_pg_number(upload->last_whole_world));
    upload->has_landed = looked && wd_pg_row_count(pg) > 0;
    return looked;
}

/* A commit that got no answer may have landed. */
static bool settle(wd_upload *upload, const wd_error *failure, wd_error *error) {
    wd_pg_disconnect(&upload->pg);
    if (!wd_pool_do(upload->database, look_for_it, upload, NULL)) {
        return wd_fail(error, failure->code, "either all was uploaded or nothing was: %s",
                       failure->message);
    }
    return upload->has_landed ||
           wd_fail(error, failure->code, "nothing was uploaded: %s", failure->message);
}

bool wd_upload_finish(wd_upload *upload, wd_error *error) {
    wd_error failure;
    return wd_page_check_end(&upload->pages, error) &&
           (wd_pg_script(&upload->pg, "COMMIT", &failure) || settle(upload, &failure, error));
}

void wd_upload_close(wd_upload *upload) {
    wd_pg_disconnect(&upload->pg);
    free(upload);
}
