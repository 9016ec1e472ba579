/* Reading a backup. One transaction sees every store as of one instant, and locks no row. */
#include <inttypes.h>
#include <stdio.h>

#include "../page.h"
#include "state.h"

void wd_pg_end_backup(wd_pg_backup *backup) {
    wd_pg_disconnect(&backup->pg);
    wd_store_names_free(&backup->names);
    wd_points_free(&backup->points);
    backup->ticket = backup->next_name = backup->world.id = 0;
}

static bool put_secrets(wd_pg *pg, wd_buffer *page, wd_error *error) {
    if (!wd_pg_run(pg, "SELECT name, secret FROM worldd_secrets", NULL, 0, error)) {
        return false;
    }
    for (size_t i = 0; i < wd_pg_row_count(pg); i++) {
        wd_page_put_secret(page, wd_pg_bytes_at(pg, i, 0).data, wd_pg_bytes_at(pg, i, 1));
    }
    return true;
}

/* The server ends a transaction that is left, which would keep it from reclaiming space. */
static bool begin(wd_database *database, wd_buffer *page, wd_error *error) {
    wd_pg_backup *backup = &database->backup;
    char sql[160];
    (void)snprintf(sql, sizeof sql,
                   WD_PG_BEGIN_READING "; SET idle_in_transaction_session_timeout = '%" PRIu64 "s'",
                   database->def.limits.backup_idle_seconds + 1);
    wd_pg_end_backup(backup);
    return wd_pg_connect(&backup->pg, error) && wd_pg_script(&backup->pg, sql, error) &&
           wd_pg_list(&backup->pg, &backup->names, error) && put_secrets(&backup->pg, page, error);
}

/* Each point is a run of its own, and the newest goes on through the journal. */
static void begin_run(wd_pg_backup *backup) {
    const wd_points *points = &backup->points;
    uint64_t first = points->count ? points->items[backup->next_point++].sequence : 1;
    backup->next_id = first * WD_MOST_PARTS;
    backup->last_sequence = backup->next_point < points->count ? first : backup->world.sequence;
}

static bool begin_store(wd_pg_backup *backup, wd_buffer *page, wd_error *error) {
    const char *name = backup->names.items[backup->next_name];
    wd_points_free(&backup->points);
    if (!wd_pg_find_world(&backup->pg, name, &backup->world, error) ||
        !wd_pg_points(&backup->pg, backup->world.id, &backup->points, error)) {
        return false;
    }
    wd_page_begin_store(page, name, &backup->points);
    backup->next_point = 0;
    begin_run(backup);
    return true;
}

static bool copy_some(wd_pg_backup *backup, wd_buffer *page, wd_error *error) {
    if ((!backup->world.id && !begin_store(backup, page, error)) ||
        !wd_pg_read_some(&backup->pg, &backup->world, &backup->next_id, backup->last_sequence,
                         wd_page_put_row, page, error)) {
        return false;
    }
    bool has_ended_run = backup->next_id / WD_MOST_PARTS > backup->last_sequence;
    if (has_ended_run && backup->next_point < backup->points.count) {
        begin_run(backup);
    } else if (has_ended_run) {
        wd_page_end_store(page, true);
        backup->world.id = 0;
        backup->next_name++;
    }
    return true;
}

static bool fill_page(wd_database *database, bool is_first, wd_buffer *page, wd_error *error) {
    wd_pg_backup *backup = &database->backup;
    size_t full_size = page->size + WD_PAGE_BYTES;
    wd_page_begin(page, database->version);
    bool filled = !is_first || begin(database, page, error);
    while (filled && backup->next_name < backup->names.count && page->size < full_size) {
        filled = copy_some(backup, page, error);
    }
    wd_pg_forget_result(&backup->pg);
    if (filled && backup->next_name < backup->names.count) {
        backup->ticket = wd_page_new_ticket(&backup->last_ticket);
        backup->lapses_ms = wd_pg_now_ms() + database->def.limits.backup_idle_seconds * 1000;
    } else {
        wd_pg_end_backup(backup);
    }
    return filled;
}

bool wd_pg_read_backup(wd_backend *backend, uint64_t *ticket, wd_buffer *page, wd_error *error) {
    wd_database *database = (wd_database *)backend;
    wd_pg_backup *backup = &database->backup;
    pthread_mutex_lock(&backup->lock);
    bool read;
    if (*ticket && *ticket != backup->ticket) {
        read = wd_page_refuse_ended(error);
    } else if (*ticket && wd_pg_now_ms() >= backup->lapses_ms) {
        wd_pg_end_backup(backup);
        read = wd_page_refuse_idle(error);
    } else {
        read = fill_page(database, !*ticket, page, error);
        *ticket = backup->ticket;
    }
    pthread_mutex_unlock(&backup->lock);
    return read;
}
