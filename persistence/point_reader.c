#include "point_reader.h"

#include "sqlite_points.h"
#include "thinning.h"

static bool list(const wd_sqlite *file, void *points, wd_error *error) {
    return wd_sqlite_points(file, WD_SQLITE_ALL_COMMITS, points, error);
}

bool wd_cached_store_points(wd_cached_store *store, wd_points *points, wd_error *error) {
    return wd_cached_store_visit(store, list, points, error);
}

/* A part is copied out, so that commits need not wait for whoever reads it. */
typedef struct fetch {
    wd_sqlite_cursor cursor;
    wd_buffer part;
    bool found, has_part;
} fetch;

static bool copy_part(void *context, const wd_stored_row *row, wd_error *error) {
    (void)error;
    fetch *next = context;
    next->found = true;
    next->has_part = row->part_count > 0;
    next->part.size = 0;
    wd_buffer_append(&next->part, row->data.data, row->data.size);
    return true;
}

static bool fetch_part(const wd_sqlite *file, void *context, wd_error *error) {
    return wd_sqlite_read(file, &((fetch *)context)->cursor, 1, copy_part, context, error);
}

static bool read_point(wd_cached_store *store, uint64_t sequence, wd_store_reader *reader,
                       void *context, wd_error *error) {
    fetch next = {.cursor = wd_sqlite_run_of(sequence, sequence)};
    bool read = true;
    while (read && !wd_sqlite_at_end(&next.cursor)) {
        next.found = false;
        read = wd_cached_store_visit(store, fetch_part, &next, error) &&
               (next.found ||
                wd_fail(error, WD_NOT_FOUND, "%s was dropped", wd_cached_store_name(store))) &&
               (!next.has_part || reader(context, wd_buffer_bytes(&next.part), error));
    }
    wd_buffer_free(&next.part);
    return read;
}

bool wd_cached_store_load_point(wd_cached_store *store, const char *label, uint64_t tick,
                                wd_store_reader *reader, void *context, wd_error *error) {
    wd_cached_store_begin_reading(store);
    wd_points points = {0};
    const wd_point *point = wd_cached_store_points(store, &points, error)
                                ? wd_points_choose(&points, label, tick, error)
                                : NULL;
    bool loaded = point && read_point(store, point->sequence, reader, context, error);
    wd_points_free(&points);
    wd_cached_store_end_reading(store);
    return loaded;
}
