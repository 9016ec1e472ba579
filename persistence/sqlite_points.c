#include "sqlite_points.h"

#include <inttypes.h>
#include <stdio.h>

#include "thinning.h"

/* A label stands on several rows while pruning is held back. The newest has it. */
bool wd_sqlite_points(const wd_sqlite *file, uint64_t last_sequence, wd_points *points,
                      wd_error *error) {
    sqlite3_stmt *rows;
    if (!wd_sqlite_prepare(file,
                           "SELECT max(sequence), tick, unix_seconds, bytes, label FROM snapshots"
                           " WHERE sequence <= ? GROUP BY ifnull(label, sequence) ORDER BY 1",
                           &rows, error)) {
        return false;
    }
    sqlite3_bind_int64(rows, 1, (int64_t)last_sequence);
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *label = (const char *)sqlite3_column_text(rows, 4);
        wd_point point = {
            .sequence = (uint64_t)sqlite3_column_int64(rows, 0),
            .tick = (uint64_t)sqlite3_column_int64(rows, 1),
            .unix_seconds = (uint64_t)sqlite3_column_int64(rows, 2),
            .bytes = (uint64_t)sqlite3_column_int64(rows, 3),
            .label = label ? wd_strdup(label) : NULL,
        };
        wd_vector_push(points, point);
    }
    bool read = status == SQLITE_DONE || wd_sqlite_fail(file, error);
    sqlite3_finalize(rows);
    return read;
}

bool wd_sqlite_add_point(const wd_sqlite *file, const wd_point *point, wd_error *error) {
    sqlite3_stmt *insert;
    if (!wd_sqlite_prepare(file, "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", &insert, error)) {
        return false;
    }
    sqlite3_bind_int64(insert, 1, (int64_t)point->sequence);
    sqlite3_bind_int64(insert, 2, (int64_t)point->tick);
    sqlite3_bind_int64(insert, 3, (int64_t)point->unix_seconds);
    sqlite3_bind_int64(insert, 4, (int64_t)point->bytes);
    sqlite3_bind_text(insert, 5, point->label, -1, SQLITE_STATIC);
    bool added = sqlite3_step(insert) == SQLITE_DONE || wd_sqlite_fail(file, error);
    sqlite3_finalize(insert);
    return added;
}

static bool run_with_label(const wd_sqlite *file, const char *sql, const char *label,
                           wd_error *error) {
    sqlite3_stmt *statement;
    if (!wd_sqlite_prepare(file, sql, &statement, error)) {
        return false;
    }
    sqlite3_bind_text(statement, 1, label, -1, SQLITE_STATIC);
    bool ran = sqlite3_step(statement) == SQLITE_DONE || wd_sqlite_fail(file, error);
    sqlite3_finalize(statement);
    return ran;
}

bool wd_sqlite_drop_label(const wd_sqlite *file, const char *label, wd_error *error) {
    return run_with_label(file, "UPDATE snapshots SET label = NULL WHERE label = ?", label, error);
}

bool wd_sqlite_unlist_labelled(const wd_sqlite *file, const char *label, wd_error *error) {
    return run_with_label(file,
                          "DELETE FROM snapshots"
                          " WHERE label = ? AND sequence < (SELECT max(sequence) FROM snapshots)",
                          label, error);
}

bool wd_sqlite_unlist_automatic(const wd_sqlite *file, uint64_t last_sequence, wd_error *error) {
    char sql[96];
    (void)snprintf(sql, sizeof sql,
                   "DELETE FROM snapshots WHERE label IS NULL AND sequence <= %" PRIu64,
                   last_sequence);
    return wd_sqlite_run(file, sql, error);
}

bool wd_sqlite_prune(const wd_sqlite *file, const wd_folder_limits *limits, wd_error *error) {
    _Static_assert(WD_MOST_PARTS == 1 << 20, "the statement below shifts by 20");
    wd_points points = {0};
    wd_buffer sql = {0};
    bool pruned = wd_sqlite_points(file, WD_SQLITE_ALL_COMMITS, &points, error);
    if (pruned) {
        wd_buffer_printf(&sql, "DELETE FROM snapshots WHERE sequence NOT IN (0");
        wd_points_list_survivors(&points, limits, &sql);
        wd_buffer_printf(
            &sql, "); DELETE FROM parts WHERE id >> 20 NOT IN (SELECT sequence FROM snapshots)");
        pruned = wd_sqlite_run(file, (char *)sql.data, error);
    }
    wd_buffer_free(&sql);
    wd_points_free(&points);
    return pruned;
}
